// Takes a deleted Component apart. Its volumes go only if its Cluster has let go of it and the policy says so.
import { Claim, ConfigMap, DisruptionBudget, Pod, Secret, Service } from '../../api/core.ts';
import type { Kind, KubeObject } from '../../api/kind.ts';
import { Cluster, Component, ComponentParameter } from '../../api/kinds.ts';
import { ANNOTATION, componentLabels, LABEL, selectorOf } from '../../api/labels.ts';
import { listOf } from '../../api/problems.ts';
import type { Store } from '../store.ts';
import { recordName } from './record.ts';
import { haltedStatus } from './status.ts';
import { labelledFor, ownedFor } from './stored.ts';

export async function finalize(store: Store, component: Component): Promise<void> {
  const { name, namespace, labels = {}, annotations = {} } = component.metadata;
  const report = (message: string) =>
    store.setStatus(Component, component, haltedStatus(component, 'Deleting', message));
  const deleteAll = <T extends KubeObject>(kind: Kind<T>, objects: readonly T[]) =>
    Promise.all(objects.map((object) => store.delete(kind, object)));

  // A Component that was deleted by hand is made again by its Cluster, and picks its volumes up.
  const retired = annotations[ANNOTATION.retired] !== undefined;
  const cluster = store.get(Cluster, { namespace, name: labels[LABEL.cluster] ?? '' });
  if (!retired && cluster?.metadata.deletionTimestamp && cluster.spec.terminationPolicy !== 'DoNotTerminate') {
    return report("Waiting for its turn in the Cluster's deletion");
  }
  const dropsData = annotations[ANNOTATION.retired] === 'Delete';

  const pods = ownedFor(store, Pod, component);
  await deleteAll(Pod, pods);
  const labelSelector = selectorOf(componentLabels(labels[LABEL.cluster] ?? '', labels[LABEL.component] ?? ''));
  const claims = dropsData ? await store.client.list(Claim, { namespace, labelSelector }) : [];
  // A successor of the same name has the same labels, and cannot exist for as long as this one does.
  if (retired && !(await store.confirms(Component, component))) return;
  await deleteAll(Claim, claims);
  const remaining = [...pods, ...claims].map(({ metadata }) => metadata.name).toSorted();
  if (remaining.length > 0) return report(`Waiting for ${listOf(remaining, 'and')} to go`);

  // Credentials, parameters and the record outlive the last volume that they belong to, even one kept from a scale-in.
  if (retired && (dropsData || labelledFor(store, Claim, component).length === 0)) {
    await deleteAll(
      Secret,
      labelledFor(store, Secret, component).filter(({ metadata }) => metadata.labels?.[LABEL.account]),
    );
    await deleteAll(ComponentParameter, [store.get(ComponentParameter, component.metadata) ?? []].flat());
    await deleteAll(
      ConfigMap,
      labelledFor(store, ConfigMap, component).filter(({ metadata }) => metadata.name === recordName(name)),
    );
  }
  const kinds: Kind[] = [Service, ConfigMap, DisruptionBudget];
  await Promise.all(kinds.map((kind) => deleteAll(kind, ownedFor(store, kind, component))));
  await store.setFinalizer(Component, component, false);
}
