// The Cluster controller: writes a Component for each component and shard of a Cluster, and sums them up.
import { Claim, Secret, Service } from '../../api/core.ts';
import { byName, keyOf, type Kind, type KubeObject, refOf } from '../../api/kind.ts';
import { Cluster, Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { messageOf, summarise } from '../../api/problems.ts';
import { canGoUnsaid } from '../backlog.ts';
import { onBackupChange, restoreOf } from '../backup/cluster-hooks.ts';
import { withRestore } from '../backup/cluster-terms.ts';
import { isShard } from '../component/peers.ts';
import type { Context, ControllerFactory, Outcome } from '../controller.ts';
import { onDefinitionChange } from '../definitions/controller.ts';
import { isOwnedBy, isRace, scopeOf, type Store } from '../store.ts';
import { apply } from './apply.ts';
import { type Resharded, Resharding } from './resharding.ts';
import { type Existing, resolveCluster } from './resolve.ts';
import { terminate } from './retire.ts';
import { generationOf } from './rollout.ts';
import { ShardBoard } from './shard-board.ts';
import type { ResolvedSharding } from './sharding.ts';
import { type Findings, statusOf } from './status.ts';
import { unitNameOf, unitsOf, unitsOfExisting } from './units.ts';

const HELD = 'The Cluster was deleted, but its terminationPolicy is DoNotTerminate; set it to Delete to let it go';
/** A drain's budget runs out without any event to say so. */
const DRAIN_RECHECK_MS = 1000;
const UNSAID_RECHECK_MS = 5000;
/** A turn looks at every shard, and every shard asks for turns. Resting in proportion keeps the total linear. */
const REST_MS_PER_SHARD = 0.4;

/** What is kept in memory for a Cluster that has shardings. */
interface Sharded {
  readonly reshardings: Map<string, Resharding>;
  restsUntil: number;
}

export const clusterController: ControllerFactory = (context, enqueue) => {
  const { store } = context;
  const sharded = new Map<string, Sharded>();
  const board = new ShardBoard(context, enqueue);
  subscribe(context, enqueue);

  function forget(key: string): void {
    for (const resharding of sharded.get(key)?.reshardings.values() ?? []) resharding.close();
    sharded.delete(key);
  }

  return {
    name: 'cluster',
    stop() {
      [...sharded.keys()].forEach(forget);
      board.forget();
    },
    async reconcile(key) {
      const cluster = store.get(Cluster, refOf(key));
      if (!cluster?.spec.shardings?.length) forget(key);
      if (!cluster) return board.forget(refOf(key));
      const state = sharded.get(key) ?? { reshardings: new Map<string, Resharding>(), restsUntil: 0 };
      if (cluster.spec.shardings?.length) sharded.set(key, state);
      if (state.restsUntil > performance.now()) return { requeueAfterMs: state.restsUntil - performance.now() };

      const existing = existingOf(store, cluster);
      state.restsUntil = performance.now() + existing.components.length * REST_MS_PER_SHARD;
      const { deletionTimestamp } = cluster.metadata;
      if (deletionTimestamp && cluster.spec.terminationPolicy !== 'DoNotTerminate')
        return terminate(context, board, cluster, existing.components);
      if (deletionTimestamp) context.record(cluster, 'Warning', 'DoNotTerminate', HELD);

      const reshardingOf = (sharding: ResolvedSharding): Resharding => {
        const id = `${sharding.name}/${sharding.sample.engine.name}`;
        const resharding =
          state.reshardings.get(id) ??
          new Resharding(context, sharding, board.of(cluster, sharding.name), () => enqueue(key));
        state.reshardings.set(id, resharding);
        return resharding;
      };
      await board.tidy(cluster, existing.components);
      return reconcile(
        context,
        board,
        deletionTimestamp ? cluster : await store.setFinalizer(Cluster, cluster, true),
        existing,
        reshardingOf,
      );
    },
  };
};

function subscribe({ store, monitors }: Context, enqueue: (key: string) => void): void {
  const enqueueClusterOf = ({ metadata: { namespace, labels } }: KubeObject) => {
    const name = labels?.[LABEL.cluster];
    if (name) enqueue(keyOf({ namespace, name }));
  };
  store.cache(Cluster).onTouch(({ metadata }) => enqueue(keyOf(metadata)));
  for (const kind of [Component, Service, Secret] as Kind[]) {
    store.cache(kind).onTouch((object) => {
      if (kind === Component || !object.metadata.labels?.[LABEL.component]) enqueueClusterOf(object);
    });
  }
  monitors.onNews((ref) => {
    const component = store.get(Component, ref);
    const name = component?.metadata.labels?.[LABEL.cluster] ?? '';
    if (component && store.get(Cluster, { ...ref, name })?.spec.shardings?.length) enqueueClusterOf(component);
  });
  onBackupChange(store, enqueue);
  onDefinitionChange(store, () =>
    store
      .cache(Cluster)
      .list()
      .forEach(({ metadata }) => enqueue(keyOf(metadata))),
  );
}

export function existingOf(store: Store, { metadata }: KubeObject): Existing {
  const scope = scopeOf(metadata.namespace, metadata.name);
  const components = store.cache(Component).byIndex('cluster', scope);
  return {
    components: components.toSorted(byName),
    claims: store.cache(Claim).byIndex('cluster', scope),
    secrets: [undefined, ...components.filter((one) => !isShard(one)).map(unitNameOf)].flatMap((component) =>
      store.within(Secret, scopeOf(metadata.namespace, metadata.name, component)),
    ),
  };
}

async function reconcile(
  context: Context,
  board: ShardBoard,
  cluster: Cluster,
  existing: Existing,
  reshardingOf: (sharding: ResolvedSharding) => Resharding,
): Promise<Outcome> {
  const { store } = context;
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
    return store.setStatus(Cluster, cluster, statusOf(cluster, unitsOfExisting(existing.components), { problem }));
  }

  const units = unitsOf(store, resolved.value, existing.components);
  const resharded = new Map<string, Resharded>();
  const statusWith = (findings: Findings) =>
    withRestore(statusOf(cluster, units, findings), cluster, restoreOf(store, cluster));
  let waiting: string | undefined;
  try {
    waiting = await apply(store, board, resolved.value, units, existing.components);
    for (const { name, sharding, parts } of units) {
      if (sharding) resharded.set(name, await reshardingOf(sharding).advance(cluster, sharding, parts));
    }
  } catch (error) {
    if (!isRace(error)) await store.setStatus(Cluster, cluster, statusWith({ error: messageOf(error) }));
    throw error;
  }
  // An operator that has just started says nothing of a sharding until it has heard from it, unless the spec is new.
  const isBlind =
    [...resharded.values()].some(({ uninformed }) => uninformed) &&
    cluster.status?.phase === 'Running' &&
    cluster.status.observedGeneration === cluster.metadata.generation;
  const status = statusWith({ resharded, waiting: cluster.metadata.deletionTimestamp ? HELD : waiting });
  const mayBeRefused = cluster.spec.restore !== undefined || existing.components.some((one) => one.status);
  // A large sharding is a backlog by itself, and its count of ready shards is the only sign of progress.
  if (resharded.size === 0 && canGoUnsaid(context, cluster, { phase: status.phase, mayBeRefused }))
    return { requeueAfterMs: UNSAID_RECHECK_MS };
  if (!isBlind) await store.setStatus(Cluster, cluster, status);
  return { requeueAfterMs: [...resharded.values()].some(({ pending }) => pending) ? DRAIN_RECHECK_MS : undefined };
}
