// Lets go of Components: one that was taken out of the spec, an emptied shard, or all of them when the Cluster is deleted.
import { Claim, Secret } from '../../api/core.ts';
import { Cluster, Component } from '../../api/kinds.ts';
import { ANNOTATION, clusterLabels, LABEL, selectorOf } from '../../api/labels.ts';
import { releaseBackups } from '../backup/cluster-hooks.ts';
import type { Context } from '../controller.ts';
import { scopeOf, type Store } from '../store.ts';
import { statusOf } from './status.ts';
import { predecessors, topologyOf } from './topology.ts';
import { unitNameOf, unitsOfExisting } from './units.ts';

const RETIRED_PER_TURN = 64;

/** The mark is what allows a Component's volumes to be deleted, so the Cluster is read again, uncached, before it is set. */
export async function retire(
  store: Store,
  cluster: Cluster,
  components: readonly Component[],
  occasion: 'whenDeleted' | 'whenScaled',
): Promise<void> {
  const pending = components.filter(
    ({ metadata }) => !metadata.deletionTimestamp || !metadata.annotations?.[ANNOTATION.retired],
  );
  if (pending.length === 0 || !(await store.confirms(Cluster, cluster))) return;

  await Promise.all(
    pending.slice(0, RETIRED_PER_TURN).map(async (component) => {
      // The last word on retention is the Cluster's, even if that edit was invalid or never reached the Component.
      const named = ({ name }: { name: string }) => name === unitNameOf(component);
      const spec =
        cluster.spec.componentSpecs?.find(named) ?? cluster.spec.shardings?.find(named)?.template ?? component.spec;
      // Dropping or renaming a component is a deletion too, and DoNotTerminate means that none takes data with it.
      const isProtected = occasion === 'whenDeleted' && cluster.spec.terminationPolicy === 'DoNotTerminate';
      const verdict = isProtected ? 'Retain' : (spec.persistentVolumeClaimRetentionPolicy?.[occasion] ?? 'Delete');
      await store.delete(
        Component,
        await store.patch(Component, component, { metadata: { annotations: { [ANNOTATION.retired]: verdict } } }),
      );
    }),
  );
}

export async function terminate(
  { store, catalogue }: Context,
  board: { letGo(cluster: Cluster, components: readonly Component[]): Promise<string | undefined> },
  cluster: Cluster,
  components: readonly Component[],
): Promise<void> {
  if (components.length === 0) {
    await deleteSharedSecrets(store, cluster);
    await releaseBackups(store, cluster);
    await store.setFinalizer(Cluster, cluster, false);
    return;
  }
  const found = topologyOf(cluster, catalogue(), components);
  const units = unitsOfExisting(components);
  const names = units.map(({ name }) => name);
  const due = names.filter(
    (name) => predecessors(found.ok ? found.value : undefined, 'terminate', name, names).length === 0,
  );
  const waiting = await board.letGo(
    cluster,
    components.filter((component) => due.includes(unitNameOf(component))),
  );
  await store.setStatus(Cluster, cluster, statusOf(cluster, units, { waiting }));
}

/** Kept volumes keep their credentials, and their CA. */
async function deleteSharedSecrets(store: Store, { metadata: { name, namespace } }: Cluster): Promise<void> {
  const secrets = store
    .within(Secret, scopeOf(namespace, name))
    .filter(({ metadata }) => metadata.labels?.[LABEL.account] ?? metadata.annotations?.[ANNOTATION.authorityLifetime]);
  if (secrets.length === 0) return;
  const kept = await store.client.list(Claim, { namespace, labelSelector: selectorOf(clusterLabels(name)) });
  if (kept.length === 0) await Promise.all(secrets.map((secret) => store.delete(Secret, secret)));
}
