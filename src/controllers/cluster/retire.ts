// Lets go of Components: one that was taken out of the spec, or all of them when the Cluster is deleted.
import { Cluster, Component } from '../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import type { Context } from '../controller.ts';
import type { Store } from '../store.ts';
import { statusOf } from './status.ts';
import { predecessors, topologyOf } from './topology.ts';

/** The mark is what allows a Component's volumes to be deleted, so the Cluster is read again, uncached, before it is set. */
export async function retire(store: Store, cluster: Cluster, components: readonly Component[]): Promise<void> {
  const pending = components.filter(
    ({ metadata }) => !metadata.deletionTimestamp || !metadata.annotations?.[ANNOTATION.retired],
  );
  if (pending.length === 0) return;
  const current = await store.client.get(Cluster, cluster.metadata);
  if (current?.metadata.uid !== cluster.metadata.uid || current?.metadata.generation !== cluster.metadata.generation)
    return;

  await Promise.all(
    pending.map(async (component) => {
      // The last word on retention is the Cluster's, even if that edit was invalid or never reached the Component.
      const spec = cluster.spec.componentSpecs?.find(
        ({ name }) => name === component.metadata.labels?.[LABEL.component],
      );
      const marked = await store.patch(Component, component, {
        metadata: { annotations: { [ANNOTATION.retired]: 'true' } },
        spec: { persistentVolumeClaimRetentionPolicy: spec?.persistentVolumeClaimRetentionPolicy },
      });
      await store.delete(Component, marked);
    }),
  );
}

export async function terminate(
  { store, catalogue }: Context,
  cluster: Cluster,
  components: readonly Component[],
): Promise<void> {
  if (components.length === 0) {
    await store.setFinalizer(Cluster, cluster, false);
    return;
  }
  const found = topologyOf(cluster, catalogue());
  const parts = components.map((component) => ({
    name: component.metadata.labels?.[LABEL.component] ?? '',
    component,
    isCurrent: false,
  }));
  const names = parts.map(({ name }) => name);
  const due = parts.filter(
    ({ name }) => predecessors(found.ok ? found.value : undefined, 'terminate', name, names).length === 0,
  );
  await retire(
    store,
    cluster,
    due.map(({ component }) => component),
  );
  await store.setStatus(Cluster, cluster, statusOf(cluster, parts, {}));
}
