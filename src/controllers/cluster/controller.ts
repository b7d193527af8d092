// The Cluster controller: writes a Component for each part of a Cluster, in the topology's order, and sums them up.
import { Claim, Service } from '../../api/core.ts';
import { keyOf, type Kind, refOf } from '../../api/kind.ts';
import { Cluster, Component } from '../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { listOf, messageOf, summarise } from '../../api/problems.ts';
import { isApiError } from '../../kube/errors.ts';
import { labelledFor } from '../component/stored.ts';
import type { Context, ControllerFactory } from '../controller.ts';
import { onDefinitionChange } from '../definitions/controller.ts';
import { isOwnedBy, scopeOf, type Store } from '../store.ts';
import { type Existing, resolveCluster, type ResolvedCluster } from './resolve.ts';
import { retire, terminate } from './retire.ts';
import { type Findings, isSettled, type Part, statusOf } from './status.ts';
import { predecessors } from './topology.ts';

export const clusterController: ControllerFactory = (context, enqueue) => {
  const { store } = context;
  store.cache(Cluster).onChange((current) => current && enqueue(keyOf(current.metadata)));
  for (const kind of [Component, Service] as Kind[]) {
    store.cache(kind).onChange((current, previous) => {
      const { namespace, labels = {} } = (current ?? previous)?.metadata ?? {};
      const name = labels[LABEL.cluster];
      if (name && (kind === Component || !labels[LABEL.component])) enqueue(keyOf({ namespace, name }));
    });
  }
  onDefinitionChange(store, () =>
    store
      .cache(Cluster)
      .list()
      .forEach(({ metadata }) => enqueue(keyOf(metadata))),
  );

  return {
    name: 'cluster',
    async reconcile(key) {
      const cluster = store.get(Cluster, refOf(key));
      if (!cluster) return;
      if (!cluster.metadata.deletionTimestamp)
        return reconcile(context, await store.setFinalizer(Cluster, cluster, true));
      if (cluster.spec.terminationPolicy !== 'DoNotTerminate')
        return terminate(context, cluster, existingOf(store, cluster).components);
      const waiting =
        'The Cluster was deleted, but its terminationPolicy is DoNotTerminate; set it to Delete to let it go';
      context.record(cluster, 'Warning', 'DoNotTerminate', waiting);
      return reconcile(context, cluster, waiting);
    },
  };
};

export function existingOf(store: Store, { metadata }: Cluster): Existing {
  const components = store.cache(Component).byIndex('cluster', scopeOf(metadata.namespace, metadata.name));
  return {
    components: components.toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name)),
    claims: components.flatMap((component) => labelledFor(store, Claim, component)),
  };
}

const generationOf = (component: Component): number =>
  Number(component.metadata.annotations?.[ANNOTATION.clusterGeneration] ?? 0);
const shortNameOf = (component: Component): string => component.metadata.labels?.[LABEL.component] ?? '';

async function reconcile(context: Context, cluster: Cluster, remark?: string): Promise<void> {
  const { store } = context;
  const existing = existingOf(store, cluster);
  // A Component shows a later spec than this one, so the cache is behind. Acting now could undo a scale-out.
  if (
    existing.components.some(
      (component) => isOwnedBy(component, cluster) && generationOf(component) > (cluster.metadata.generation ?? 0),
    )
  )
    return;

  const resolved = resolveCluster(cluster, context.catalogue(), existing);
  if (!resolved.ok) {
    // The Components keep their last valid spec, and go on healing.
    const problem = summarise(resolved.problems);
    context.record(cluster, 'Warning', 'Invalid', problem);
    const parts = existing.components.map((component) => ({
      name: shortNameOf(component),
      component,
      isCurrent: false,
    }));
    return store.setStatus(Cluster, cluster, statusOf(cluster, parts, { problem }));
  }

  let findings: Findings = { waiting: remark };
  try {
    const waiting = await apply(store, resolved.value);
    findings = { waiting: remark ?? waiting };
  } catch (error) {
    if (!isApiError(error, 409)) findings = { error: messageOf(error) };
    throw error;
  } finally {
    await store.setStatus(Cluster, cluster, statusOf(cluster, partsOf(store, resolved.value), findings));
  }
}

/** The wanted components, and then those that are on their way out. */
function partsOf(store: Store, { cluster, components }: ResolvedCluster): Part[] {
  const existing = existingOf(store, cluster).components;
  const wanted = components.map(({ shortName: name, component }) => ({
    name,
    component: existing.find((candidate) => shortNameOf(candidate) === name),
    isCurrent: store.isCurrent(Component, component),
  }));
  const leaving = existing.filter((component) => !wanted.some(({ name }) => name === shortNameOf(component)));
  return [...wanted, ...leaving.map((component) => ({ name: shortNameOf(component), component, isCurrent: false }))];
}

/** Returns what it is waiting for, if an order holds a component back. */
async function apply(store: Store, resolved: ResolvedCluster): Promise<string | undefined> {
  const { cluster, topology, components, services } = resolved;
  const parts = partsOf(store, resolved);
  const stamp = { [ANNOTATION.clusterGeneration]: String(cluster.metadata.generation) };
  const waits: string[] = [];

  const due = components.filter(({ shortName }) => {
    const part = parts.find(({ name }) => name === shortName);
    if (part?.isCurrent || part?.component?.metadata.deletionTimestamp) return false;
    // An update waits only for the same edit to reach earlier stages, never for the health of one that it leaves alone.
    const isBusy = (other: Part) =>
      !isSettled(other) &&
      (!part?.component ||
        !other.isCurrent ||
        (other.component && generationOf(other.component) === cluster.metadata.generation));
    const ahead = predecessors(
      topology,
      part?.component ? 'update' : 'provision',
      shortName,
      parts.filter(isBusy).map(({ name }) => name),
    );
    if (ahead.length > 0) waits.push(`${shortName} waits for ${listOf(ahead, 'and')}`);
    return ahead.length === 0;
  });
  await Promise.all([
    ...due.map(({ component }) => store.ensure(Component, component, stamp)),
    ...services.map((service) => store.ensure(Service, service)),
  ]);

  const { namespace, name } = cluster.metadata;
  const orphans = store
    .within(Service, scopeOf(namespace, name))
    .filter(
      (service) =>
        isOwnedBy(service, cluster) && !services.some(({ metadata }) => metadata.name === service.metadata.name),
    );
  await Promise.all(orphans.map((service) => store.delete(Service, service)));
  await retire(
    store,
    cluster,
    parts.slice(components.length).flatMap(({ component }) => component ?? []),
  );
  return waits[0];
}
