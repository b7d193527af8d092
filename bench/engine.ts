// What the benchmark has to know about an engine. Everything else is the same for all of them.
import type { ComponentSpec } from '../src/api/cluster.ts';
import type { ClusterSpec } from '../test/support/clusters.ts';
import type { Located } from '../test/support/sandbox.ts';
import type { Write, Writer } from '../test/support/writer.ts';

export interface BenchedEngine {
  readonly title: string;
  /** The component that is scaled and has the leader. It comes first in the spec. */
  readonly component: string;
  /** What follows the Cluster's name in the name of the leader's Service, if not the component's. */
  readonly service?: string;
  /** Three members, with these fields laid over that component. */
  spec(fields?: Partial<ComponentSpec>): ClusterSpec;
  /** The least with which a member runs, so that many fit on one machine. */
  readonly smallest: Partial<ComponentSpec>;
  /** The lines with which a server logs that it has begun to serve, and to lead. */
  readonly logs: { readonly serving: RegExp; readonly leading: RegExp };
  /** Set if the servers choose no leader by themselves, so that the floor only starts them. */
  readonly needsOperator?: boolean;
  /** Whether the servers themselves show a leader and this many working members. Asked once, with no waiting. */
  serves(cluster: Located, members: number): Promise<boolean>;
  /** Asks the servers, not the labels. */
  leaderOf(cluster: Located): Promise<Located>;
  /** When a server began to lead, for one that may not log to its console. */
  ledAt?(pod: Located): Promise<number | undefined>;
  /** Gives a running Cluster the same election timeouts under any operator. */
  alignTimeouts?(cluster: Located): Promise<void>;
  crash(pod: Located): Promise<void>;
  /** A writer that is given a member talks to that one alone. */
  startWriter(
    cluster: Located,
    member?: string,
  ): Promise<Writer & { missingOn(pod: Located, writes: readonly Write[]): Promise<string[]> }>;
  /** Set through a Reconfiguring request. An engine with no dynamic parameter leaves it out. */
  readonly parameter?: {
    readonly name: string;
    readonly replicas: number;
    /** Set in turn. The second is the default. */
    readonly values: readonly [string, string];
    /** Set if KubeBlocks' addon has no such parameter. */
    readonly keelsonOnly?: boolean;
    isInEffect(pod: Located, value: string): Promise<boolean>;
  };
}
