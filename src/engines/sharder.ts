// The part of an engine that spreads data over shards. Which shards exist, and when one may go, is the same for all
// engines and is the Cluster controller's business.
import type { Group, Move, Peer, Report, Reports } from './engine.ts';

export interface Shard<R extends Report = Report> {
  readonly group: Group;
  readonly reports: Reports<R>;
  /** `hold`: emptying it has run out of time, so it is neither filled nor emptied any further. */
  readonly fate: 'stay' | 'leave' | 'hold';
}

export type Holding =
  /** Shown by the engine, along with all the data being served elsewhere. Only this lets a shard be deleted. */
  | { readonly kind: 'nothing' }
  /** In the engine's own units, such as "5461 slots". */
  | { readonly kind: 'data'; readonly amount: string }
  | { readonly kind: 'unknown' };

/**
 * Is given all the shards, in the order of their names, and the Cluster's other components, each time. Only a step's
 * `run` and `awaitCopies` do I/O.
 */
export interface Sharder<R extends Report = Report> {
  /**
   * The next move toward shards that know each other, hold even parts if they stay, and hold nothing if they leave.
   * A step ends within seconds, at a point that the next can resume from, so that an undo or a deadline takes effect.
   * It dials each member that it acts on afresh, which is how the controller knows whose reports it has outdated.
   */
  converge(shards: readonly Shard<R>[], peers: readonly Peer<R>[]): Move;
  /** By the name of the shard's group, for those that are not staying. */
  holdings(shards: readonly Shard<R>[], peers: readonly Peer<R>[]): ReadonlyMap<string, Holding>;
  /** Rejects unless the replicas of the shards that stay catch up with what was moved there. Comes before a deletion. */
  awaitCopies(shards: readonly Shard<R>[], peers: readonly Peer<R>[]): Promise<void>;
  close(): void;
}
