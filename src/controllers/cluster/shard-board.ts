// The actions of all shardings. They are kept apart from a Cluster's spec, as the last one runs when that no longer lists it.
import { keyOf, type Ref } from '../../api/kind.ts';
import { Cluster, type Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import type { Context } from '../controller.ts';
import { retire } from './retire.ts';
import { ShardActions, shardingOfNote } from './shard-actions.ts';

export class ShardBoard {
  readonly #context: Context;
  readonly #enqueue: (key: string) => void;
  readonly #byCluster = new Map<string, Map<string, ShardActions>>();

  constructor(context: Context, enqueue: (key: string) => void) {
    this.#context = context;
    this.#enqueue = enqueue;
  }

  of({ metadata }: Cluster, sharding: string): ShardActions {
    const key = keyOf(metadata);
    const known = this.#byCluster.get(key) ?? new Map<string, ShardActions>();
    const actions = known.get(sharding) ?? new ShardActions(this.#context, () => this.#enqueue(key));
    this.#byCluster.set(key, known.set(sharding, actions));
    return actions;
  }

  /** Retires whole components and shardings, each sharding after its preTerminate. Returns what it is waiting for. */
  async letGo(cluster: Cluster, components: readonly Component[]): Promise<string | undefined> {
    const shardingOf = ({ metadata, spec }: Component) =>
      (spec.shardingActions && metadata.labels?.[LABEL.sharding]) ?? '';
    const held = new Map<string, string>();
    for (const [sharding, shards] of Map.groupBy(components, shardingOf)) {
      // The last shards of a sharding that stays have had their own action.
      const stays =
        !cluster.metadata.deletionTimestamp && cluster.spec.shardings?.some(({ name }) => name === sharding);
      const pending = sharding && !stays && (await this.of(cluster, sharding).end(cluster, shards));
      if (pending) held.set(sharding, pending);
    }
    const free = components.filter((component) => !held.has(shardingOf(component)));
    await retire(this.#context.store, cluster, free, 'whenDeleted');
    return [...held.values()][0];
  }

  /** A sharding that is made again under an old name starts afresh. */
  async tidy(cluster: Cluster, components: readonly Component[]): Promise<void> {
    const stale = Object.keys(cluster.metadata.annotations ?? {}).filter((key) => {
      const sharding = shardingOfNote(key);
      return sharding && !components.some(({ metadata }) => metadata.labels?.[LABEL.sharding] === sharding);
    });
    const annotations = Object.fromEntries(stale.map((key) => [key, null]));
    if (stale.length > 0) await this.#context.store.patch(Cluster, cluster, { metadata: { annotations } });
  }

  /** Without a Cluster, forgets them all. Detached actions go on in their pods. */
  forget(cluster?: Ref): void {
    for (const key of cluster ? [keyOf(cluster)] : [...this.#byCluster.keys()]) {
      for (const actions of this.#byCluster.get(key)?.values() ?? []) actions.close();
      this.#byCluster.delete(key);
    }
  }
}
