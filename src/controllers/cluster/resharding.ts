// Moves a sharding's data as its shards come and go, and removes a shard once the engine shows that it holds nothing.
import { scriptedActionsOf } from '../../api/actions.ts';
import { type Drain, drain as drainSchema } from '../../api/component.ts';
import { type Cluster, Component } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { listOf } from '../../api/problems.ts';
import type { Peer } from '../../engines/engine.ts';
import type { Holding, Shard, Sharder } from '../../engines/sharder.ts';
import { annotationOf } from '../annotation.ts';
import { asPeers, unshardedOf } from '../component/peers.ts';
import { whyNothingMayMove } from '../backup/cluster-hooks.ts';
import { timestamp } from '../conditions.ts';
import type { Context } from '../controller.ts';
import { same } from '../digest.ts';
import { Stepper } from '../stepper.ts';
import { retire } from './retire.ts';
import type { ShardActions } from './shard-actions.ts';
import type { ResolvedSharding } from './sharding.ts';
import type { Part } from './units.ts';

const DEFAULT_BUDGET_SECONDS = 3600;

export interface Resharded {
  /** Absent once the data is where it should be. */
  readonly pending?: string;
  /** Whether a shard could not be emptied in time. */
  readonly failed?: boolean;
  /** True just after the operator has started, when nothing is known yet. */
  readonly uninformed?: boolean;
}

const drainOf = (component: Component): Drain | undefined => annotationOf(component, ANNOTATION.drain, drainSchema);

export class Resharding {
  readonly #context: Context;
  readonly #sharder?: Sharder;
  readonly #actions: ShardActions;
  readonly #stepper: Stepper;
  #cluster?: Cluster;
  #components: readonly Component[] = [];
  /** The Cluster's components that are not shards. */
  #others: readonly Component[] = [];
  /** The pods that the present step has dialled. */
  readonly #touched = new Set<string>();
  /** Whether there has been a pause in the steps, in which members are not probed thoroughly. */
  #rested = true;

  constructor(context: Context, { sample }: ResolvedSharding, actions: ShardActions, notify: () => void) {
    this.#actions = actions;
    this.#context = context;
    this.#sharder = sample.engine.shard?.(
      (pod, port, signal) => {
        this.#touched.add(pod.metadata.name);
        return context.dial(pod, port, signal);
      },
      (message) => this.#cluster && context.record(this.#cluster, 'Warning', 'Reshard', message),
    );
    this.#stepper = new Stepper(() => this.#refreshTouched(), notify);
  }

  async advance(cluster: Cluster, sharding: ResolvedSharding, parts: readonly Part[]): Promise<Resharded> {
    const { store, record, log } = this.#context;
    const live = parts.flatMap(({ wanted, component, leaving }) =>
      wanted && component ? [{ component, leaving }] : [],
    );
    const leavers = live.filter(({ leaving }) => leaving).map(({ component }) => component);
    this.#cluster = cluster;
    this.#components = live.map(({ component }) => component);
    this.#others = unshardedOf(store, cluster.metadata.namespace, cluster.metadata.name);
    const sharder = this.#sharder;
    const actions = scriptedActionsOf(sharding.definition.spec);
    if (!sharder && !actions) {
      await retire(store, cluster, leavers, 'whenScaled');
      return {};
    }
    // A scale-in that is undone starts with a whole budget the next time.
    const staying = live.filter(({ leaving }) => !leaving).map(({ component }) => component);
    if (sharder) await Promise.all(staying.map((component) => this.#note(component, undefined)));
    if (sharding.sample.spec.stop) return {};
    // Data is spread once, over all the shards that are wanted, not again for each that appears.
    if (parts.some(({ wanted, component }) => wanted && !component)) return { pending: 'Waiting for the new shards' };
    if (!sharder) return this.#actions.advance(cluster, actions ?? {}, staying, leavers);

    const budget = sharding.definition.spec.lifecycleActions?.shardRemove?.timeoutSeconds || DEFAULT_BUDGET_SECONDS;
    const isOverdue = (component: Component) =>
      budget > 0 && Date.now() - Date.parse(drainOf(component)?.since ?? timestamp()) > budget * 1000;
    const fates = new Map<string, Shard['fate']>(
      leavers.map((component) => [component.metadata.name, isOverdue(component) ? 'hold' : 'leave']),
    );
    const shards = this.#shards(fates);
    if (!shards) return { pending: 'Waiting to hear from every shard', uninformed: true };

    const backup = whyNothingMayMove(store, cluster, sharding.name);
    if (backup && (leavers.length > 0 || sharder.converge(shards, this.#peers()).kind === 'step'))
      return { pending: backup };

    const holdings = leavers.length > 0 ? sharder.holdings(shards, this.#peers()) : new Map<string, Holding>();
    const heldBy = ({ metadata }: Component) => describe(holdings.get(metadata.name));
    await Promise.all(
      leavers.map((component) =>
        this.#note(component, { since: drainOf(component)?.since ?? timestamp(), held: heldBy(component) }),
      ),
    );

    const empty = leavers.filter(({ metadata }) => holdings.get(metadata.name)?.kind === 'nothing');
    if (empty.length > 0) {
      const message = `Removing ${listOf(
        empty.map(({ metadata }) => metadata.name),
        'and',
      )}, now empty`;
      this.#stepper.run(message, async () => {
        await this.#refresh();
        const now = this.#shards(fates) ?? [];
        const again = sharder.holdings(now, this.#peers());
        await sharder.awaitCopies(now, this.#peers());
        await retire(
          store,
          cluster,
          empty.filter(({ metadata }) => again.get(metadata.name)?.kind === 'nothing'),
          'whenScaled',
        );
        record(cluster, 'Normal', 'ShardRemove', message);
      });
      return { pending: this.#stepper.troubleWith(message) ?? message };
    }

    const move = sharder.converge(shards, this.#peers());
    if (move.kind === 'step') {
      // A step may use a connection that is already open, which the lease's guard on the client would not stop.
      store.client.checkWrite();
      // The first step after a pause does nothing, so that every shard is asked again before any data moves.
      this.#stepper.run(move.message, async () => {
        const wasRested = this.#rested;
        this.#rested = false;
        if (wasRested) return;
        await move.run();
        log.info({ cluster: cluster.metadata.name, namespace: cluster.metadata.namespace }, move.message);
      });
    } else if (!this.#stepper.busy) this.#rested = true;
    const news = move.kind === 'done' ? undefined : (this.#stepper.troubleWith(move.message) ?? move.message);
    const overdue = leavers.find(({ metadata }) => fates.get(metadata.name) === 'hold');
    if (overdue) {
      const { name } = overdue.metadata;
      const pending = `${name} was not emptied within ${budget} s and stays, with ${heldBy(overdue)}${news ? ` (${news})` : ''}. Undo the scale-in, or remove its ${ANNOTATION.drain} annotation to try again`;
      record(cluster, 'Warning', 'ShardRemoveTimedOut', pending);
      return { pending, failed: true };
    }
    const progress = leavers.slice(0, 3).map((component) => `${component.metadata.name} holds ${heldBy(component)}`);
    return { pending: [news, ...progress].filter(Boolean).join('; ') || undefined };
  }

  close(): void {
    this.#sharder?.close();
  }

  #shards(fates: ReadonlyMap<string, Shard['fate']>): Shard[] | undefined {
    const shards = this.#components.flatMap(({ metadata }): Shard[] => {
      const heard = this.#context.monitors.get(metadata)?.heard;
      return heard ? [{ ...heard, fate: fates.get(metadata.name) ?? 'stay' }] : [];
    });
    return shards.length === this.#components.length ? shards : undefined;
  }

  #peers(): Peer[] {
    return asPeers(this.#context, this.#others);
  }

  async #refresh(shards = this.#components): Promise<void> {
    await Promise.all(
      [...shards, ...this.#others].flatMap(({ metadata }) => this.#context.monitors.get(metadata)?.refresh() ?? []),
    );
  }

  /** A step outdates the reports of the shards that took part. One that reached none was waiting for news from any. */
  async #refreshTouched(): Promise<void> {
    const touched = this.#components.filter(({ metadata }) =>
      this.#context.monitors.get(metadata)?.heard?.group.members.some(({ name }) => this.#touched.has(name)),
    );
    const reachedAny = this.#touched.size > 0;
    this.#touched.clear();
    await this.#refresh(reachedAny ? touched : this.#components);
  }

  /** Progress is kept on the shard that it concerns, so no object grows with their number. */
  async #note(component: Component, drain: Drain | undefined): Promise<void> {
    if (same(drainOf(component), drain)) return;
    await this.#context.store.patch(Component, component, {
      metadata: { annotations: { [ANNOTATION.drain]: drain ? JSON.stringify(drain) : null } },
    });
  }
}

function describe(holding: Holding | undefined): string {
  if (holding?.kind === 'data') return holding.amount;
  return holding?.kind === 'nothing' ? 'nothing' : 'an unknown amount';
}
