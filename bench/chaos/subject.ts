// What a trial has to know about the Cluster that it harms. The faults and their measurement are the same for all.
import type { Located } from '../../test/support/sandbox.ts';
import type { Write, Writer } from '../../test/support/writer.ts';
import type { FaultName } from './faults.ts';

export interface Client extends Writer {
  /** The keys of those writes that cannot be read back. Throws if data from before the client's writes has gone. */
  missingOf(writes: readonly Write[]): Promise<string[]>;
}

/** A whole Cluster under fresh clients, ready for one fault. */
export interface Scene {
  readonly victim: Located;
  /** Finds its servers as an application would. */
  readonly follower: Client;
  /** Talks to the victim alone. Absent if the engine's client cannot be made to. */
  readonly loyalist?: Client;
  /** Set if the Cluster has been given a spare shard. Returns that shard's Component once its data is on the move. */
  readonly removeShard?: () => Promise<Located>;
}

/** One kind of server, and the faults that apply to it. */
export interface Target {
  /** Begins the titles of its faults. */
  readonly title: string;
  /** Its component or sharding. */
  readonly component: string;
  readonly faults: readonly FaultName[];
  setScene(cluster: Located): Promise<Scene>;
}

export interface Subject {
  readonly title: string;
  /** Set if a write is acknowledged before it is copied: the longest stretch of writes that a sudden fault may cost. */
  readonly lossBoundMs?: number;
  readonly targets: readonly Target[];
  create(cluster: Located): Promise<unknown>;
  /** Until it is Running and the servers agree, at the size that it was created with or with this many members. */
  untilWhole(cluster: Located, seconds: number, members?: number): Promise<unknown>;
}
