// The interface between the controllers and a database: all that differs from one engine to the next.
//
// A controller never tells an engine what it did before. It describes the group that it wants, passes on what the
// members last reported, and asks for the next safe move. So any move can be repeated, and none has to be remembered.
import type { Action, ShardingActions } from '../api/actions.ts';
import type { Resources } from '../api/component-spec.ts';
import type { EnvVar, Pod } from '../api/core.ts';
import type {
  ClusterDefinition,
  Component,
  ComponentDefinition,
  ComponentVersion,
  ParametersDefinition,
  ShardingDefinition,
} from '../api/kinds.ts';
import type { Purpose } from '../api/tls.ts';
import type { PodAccess } from '../kube/pod-access.ts';
import type { Archivist } from './archivist.ts';
import type { Sharder } from './sharder.ts';
import type { Certificates, TlsSupport } from './tls.ts';

export type Definition =
  | ClusterDefinition
  | ComponentDefinition
  | ComponentVersion
  | ParametersDefinition
  | ShardingDefinition;

/** File contents by file name, by the name of an entry in the definition's `configs`. */
export type Files = Readonly<Record<string, Readonly<Record<string, string>>>>;

/** What the user set, by parameter. Null takes a key out of its file. */
export type Parameters = Readonly<Record<string, string | null>>;

/**
 * What the controller means to do with a member next. At most one member is to `restart` or `rebuild` (restart with
 * empty volumes) at a time.
 */
export type Fate = 'stay' | 'restart' | 'rebuild' | 'leave';

export interface Member {
  /** The name of its pod. */
  readonly name: string;
  /** The number that ends its name. Instance templates count separately, so two members can share one. */
  readonly ordinal: number;
  /** Unique, and fixed until the member has left. Below 256 in a group of at most 128, unless the spec chooses it. */
  readonly id: number;
  /** A DNS name that resolves whether or not the pod is ready. */
  readonly host: string;
  readonly fate: Fate;
  readonly pod?: Pod;
  /** Whether its pod keeps the files of earlier static parameters, which changes of dynamic ones do not reach. */
  readonly hasOlderFiles?: boolean;
  readonly resources?: Resources;
  /** Set if it has a NodePort or LoadBalancer Service of its own; `pending` until that has an address. */
  readonly exposed?: Exposure | 'pending';
}

/** Where clients outside the Kubernetes cluster reach one member. */
export interface Exposure {
  readonly host: string;
  /** By the name of the Service's port. */
  readonly ports: Readonly<Record<string, number>>;
}

export interface Account {
  readonly username: string;
  readonly password: string;
  /** Where servers read it only at their start: what those that have not restarted since it changed still know. */
  readonly formerPassword?: string;
  /** Changes with the password, and says nothing about it. */
  readonly revision?: string;
}

/** One component's members, those that are leaving included. */
export interface Group {
  /** The Component's full name. */
  readonly name: string;
  readonly members: readonly Member[];
  /** For the driver that has no knowledge of its own. */
  readonly definition?: ComponentDefinition['spec'];
  readonly spec?: Component['spec'];
  readonly isClusterRunning?: boolean;
  /** Whether the Component is being deleted, and waits only for `Driver.hasEnded`. */
  readonly isEnding?: boolean;
  /** True until the group has served for the first time. Until then its members and dynamic parameters do not change. */
  readonly founding: boolean;
  readonly parameters: Parameters;
  readonly accounts: Readonly<Record<string, Account>>;
  /** Those that the spec asks for. No pod is made before all are there. */
  readonly certificates?: Certificates;
  /** What the driver's view last asked to have kept. It lives as long as the volumes do. */
  readonly memory: Memory;
  /** The Cluster's other components. A shard has none: what joins shards is the `Sharder`'s business. */
  readonly peers: readonly Peer[];
  /** The present values of the definition's `vars`, but for the secret ones. A running pod may have older ones. */
  readonly variables?: Readonly<Record<string, string>>;
  /** The files as they should be now. A pod's copy follows a little later. `Engine.generate` is not given them. */
  readonly files?: Files;
  /** The parameters that a running server has to be told of, by the name of their entry in `configs`. */
  readonly liveParameters?: Readonly<Record<string, Parameters>>;
  /** The value that a parameter goes back to, if its file has one. */
  readonly parameterDefaults?: (config: string, key: string) => string | undefined;
  /** What the Cluster's `serviceRefs` lead to, by the name that the definition declares. */
  readonly references?: Readonly<Record<string, ServiceReference>>;
}

/** A service that a group depends on. */
export interface ServiceReference {
  /** As clients write it, usually `host:port`. */
  readonly endpoint?: string;
  readonly host?: string;
  readonly port?: string;
  /** Comma-separated. */
  readonly podFQDNs?: string;
  readonly username?: string;
  readonly password?: string;
}

export type Memory = Readonly<Record<string, string>>;

export interface Peer<R extends Report = Report> {
  readonly name: string;
  /** The name of its Engine. */
  readonly engine: string | undefined;
  /** Absent until its members have had their first say, which is not the same as its having none. */
  readonly heard?: { readonly group: Group; readonly reports: Reports<R> };
}

/** What one member says of itself. An engine adds whatever its moves depend on. */
export interface Report {
  /** Whether the driver will hear of a change without asking. If not, the member is probed rapidly. */
  readonly steady: boolean;
}

/** The reports of the members' present pods, by name. A member that could not be asked has none. */
export type Reports<R extends Report = Report> = ReadonlyMap<string, R>;

export interface MemberView {
  /** Undefined when it could not be found out. */
  readonly serving?: boolean;
  readonly role?: string;
  /** Whether the engine still counts on it. Only `false` allows its data to be destroyed. */
  readonly counted?: boolean;
  /** Whether its pod has to wait for a copy of the data before its server starts. */
  readonly needsData?: boolean;
  /** How many writes it is behind the leader. */
  readonly lag?: number;
}

/** The engine's own view of a group. */
export interface View {
  /** Whether clients are being served. */
  readonly available: boolean;
  readonly leader?: string;
  readonly members: ReadonlyMap<string, MemberView>;
  /** The version of the stored data's format, if that limits which versions of the engine may be asked for. */
  readonly dataVersion?: string;
  /** Replaces the group's memory, before any step is taken. Each change costs a write, so keep it small and still. */
  readonly memory?: Memory;
}

/** `aside`: the group counts as being as its spec says, even while this is outstanding. */
export type Move = { readonly aside?: boolean } & (
  | { readonly kind: 'done' }
  | { readonly kind: 'wait'; readonly message: string }
  | { readonly kind: 'step'; readonly reason: string; readonly message: string; readonly run: () => Promise<void> }
);

/** One call of a definition's action. */
export interface Call {
  readonly name: string;
  readonly action: Action;
  /** The member that it is about. Unless the action selects others, it runs there. */
  readonly subject?: string;
  readonly defaultSelector?: 'All';
  readonly variables?: Readonly<Record<string, string>>;
  readonly args?: readonly string[];
  /** The SHA-256 sums, by path, of files that the pod has to see first. */
  readonly files?: Readonly<Record<string, string>>;
  /** For a detached call. Calls with one `id` are one job, whose budget runs from `since`. */
  readonly run?: { readonly id: string; readonly since: number };
}

/** As a signal's reason, it ends a detached call in its pods. Any other reason leaves it running for the next operator. */
export class CalledOff extends Error {}

/** Thrown by a step when a server rejects a parameter's value. The last good parameters then come back into force. */
export class ParameterRefused extends Error {}

export const done = { kind: 'done' } as const;
export const wait = (message: string) => ({ kind: 'wait', message }) as const;

/** Talks to one group. Only `probe` and a step's `run` do I/O. */
export interface Driver<R extends Report = Report> {
  /**
   * Asks one member how it is. Rejects, at the latest when `signal` aborts, if that cannot be found out. Unless it is to
   * be `thorough`, it may repeat what is costly to ask and shows no sign of having changed.
   */
  probe(pod: Pod, group: Group, signal: AbortSignal, thorough?: boolean): Promise<R>;
  view(group: Group, reports: Reports<R>): View;
  /** The next move toward a group that has exactly the wanted members: bootstrap, join, leave, live parameters. */
  converge(group: Group, reports: Reports<R>): Move;
  /** The next move that no change to the members has to wait for, such as creating an account. */
  furnish?(group: Group, reports: Reports<R>): Move;
  /** Whether the group can do without this member for a while, and for a rebuild, without its data. */
  mayStop(group: Group, reports: Reports<R>, member: Member): Move;
  /** Moves leadership, to `candidate` if given. It is `done` at once when no other member could ever take over. */
  handOver(group: Group, reports: Reports<R>, candidate?: Member): Move;
  /** Has a member read its certificate files again. False while it still serves older ones; it is then asked again. */
  reloadCertificates?(group: Group, member: Member, signal: AbortSignal): Promise<boolean>;
  /** Runs an action that is not the group's own, such as its sharding's. */
  perform?(group: Group, reports: Reports<R>, call: Call, signal: AbortSignal): Promise<void>;
  /** Whether it has done what has to come before the deletion of a group that `isEnding`. */
  readonly hasEnded?: boolean;
  close(): void;
}

/** A driver's way to its members. */
export interface Link extends PodAccess {
  /** Says that the last report of this pod no longer holds, as when a connection has dropped. */
  readonly changed: (podName: string) => void;
  /** Says that the next move may be another, though no report has changed. */
  readonly wake: () => void;
}

/** What a pod is made from. */
export interface PodPlan extends Pick<MemberView, 'needsData'> {
  readonly definition: ComponentDefinition['spec'];
  readonly shardingActions?: ShardingActions;
  /** Those of its release, by the name of a container or an action. */
  readonly images: Readonly<Record<string, string>>;
}

/** What a member's pod is given. */
export interface Provisions {
  readonly resources?: Resources;
  /** The names of the volumes that outlive the pod. */
  readonly claims: readonly string[];
  /** The certificates that it mounts. */
  readonly certificates?: readonly Purpose[];
}

/** A component as its Cluster describes it. */
export interface Outline {
  /** Its name within the Cluster. */
  readonly name: string;
  readonly engine: string;
  readonly spec: Component['spec'];
  /** Those in its `configs`. */
  readonly parameters: Parameters;
  readonly topology?: string;
  /** What its view last showed. */
  readonly dataVersion?: string;
}

export interface Engine {
  /** The value of the `keelson.dev/engine` label on its definitions. */
  readonly name: string;
  readonly definitions: readonly Definition[];
  /** Config files with their default values, which parameters then edit. */
  readonly defaults: Files;
  /** Files that follow from the group, such as a list of members. */
  generate(group: Group): Files;
  /** Variables for one container. Credentials come from the Secret that `secretOf` names. */
  environment(
    pod: Provisions & { readonly container: string; readonly secretOf: (account: string) => string },
  ): EnvVar[];
  /** Adds to a pod what the driver needs in it. */
  readonly fitOut?: (pod: Pod, plan: PodPlan) => Pod;
  /** What the server reads only once, so that changing it takes a restart. */
  readonly readAtStart: readonly ('cpu' | 'memory' | 'credentials')[];
  /** Whether the driver also creates accounts that a Cluster lists and the definition does not. */
  readonly addsAccounts?: boolean;
  readonly tls?: TlsSupport;
  /** Problems with a spec that the schemas cannot see, each opening with its field. */
  check(pod: Provisions & { readonly env?: readonly Pick<EnvVar, 'name'>[] }): string[];
  /** The same for what shows only beside `all` the Cluster's components, shards aside, or beside what it was `before`. */
  readonly checkAmong?: (own: Outline, all: readonly Outline[], before?: Outline) => string[];
  /** Immutable parameters to which a Cluster may give a value, in its `configs`, when it is created. */
  readonly setOnce?: readonly string[];
  /** Whether the data is kept elsewhere, so that a member needs no volume and nothing is lost with its pod. */
  readonly holdsNoData?: boolean;
  /** The engine of the Cluster's component whose accounts, passwords included, are this one's too. */
  readonly accountsFrom?: string;
  /** Whether clients reach the Cluster's other components through this one. */
  readonly isEntrance?: boolean;
  connect(link: Link): Driver;
  /**
   * The command that runs the engine's own client in a member's first container, with the user's words at its end.
   * A password reaches it through that container's environment, and never as an argument.
   */
  readonly client?: (words: readonly string[]) => string[];
  /** Present if its data can be backed up. */
  readonly archivist?: Archivist;
  /** Present if the shards of a sharding hold parts of one body of data. */
  readonly shard?: (dial: Link['dial'], warn: (message: string) => void) => Sharder;
}
