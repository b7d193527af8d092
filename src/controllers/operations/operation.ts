// The interface between the state machine and a type of request: all that differs from one type to the next.
//
// A request only edits the desired state and follows it. The Component controller takes the steps, so a plain edit of
// the Cluster is exactly as safe as a request.
import type { ClusterStatus } from '../../api/cluster.ts';
import type { Claim, Pod, Service } from '../../api/core.ts';
import type {
  Backup,
  BackupPolicy,
  Cluster,
  Component,
  ComponentParameter,
  OpsDefinition,
  OpsRequest,
} from '../../api/kinds.ts';
import type { Edit, OperationType, OpsRequestSpec, ProgressDetail } from '../../api/operations.ts';
import type { Checked } from '../../api/problems.ts';
import type { Client } from '../../kube/client.ts';
import type { Context } from '../controller.ts';
import type { Catalogue } from '../definitions/catalogue.ts';
import type { Step } from './step.ts';

/** A request and all that it can see of its Cluster. */
export interface Scene {
  readonly request: OpsRequest;
  readonly cluster: Cluster;
  readonly components: readonly Component[];
  readonly catalogue: Catalogue;
  /** The one that a Custom request names. */
  readonly opsDefinition?: OpsDefinition;
  readonly now: number;
  /** The Cluster's spec is as other requests may leave it, and the members of that time are not known. */
  readonly isForecast?: boolean;
  readonly podsOf: (component: Component) => readonly Pod[];
  readonly claimsOf: (component: Component) => readonly Claim[];
  readonly overridesOf: (component: Component) => ComponentParameter | undefined;
  readonly serviceNamed: (name: string) => Service | undefined;
  readonly backupNamed: (name: string) => Backup | undefined;
  readonly backupPolicies: () => readonly BackupPolicy[];
}

export interface Item extends ProgressDetail {
  /** The component that it is listed under. */
  readonly target?: string;
}

export interface Progress {
  /** One that is Failed fails the request only if it stays so. */
  readonly items: readonly Item[];
  /** Undefined once the engine shows the result. */
  readonly waiting?: string;
  /** Why it can no longer succeed. */
  readonly failure?: string;
  /** The Components that have granted its wish, which can be taken off them. */
  readonly granted?: readonly string[];
  /** Why going back would now do harm. Once said, it holds for good. */
  readonly noWayBack?: string;
}

export type ClusterPhase = NonNullable<ClusterStatus['phase']>;

export const UP: readonly ClusterPhase[] = ['Running', 'Abnormal', 'Failed'];

export interface Operation {
  /** The field of the spec that says what to do. */
  readonly field: keyof OpsRequestSpec;
  readonly condition: string;
  /** Any phase if absent. */
  readonly startsFrom?: readonly ClusterPhase[];
  /** Waits only for requests of its own type. */
  readonly hasOwnQueue?: boolean;
  /** When it starts, earlier requests of these types for the same components are aborted. */
  readonly supersedes?: readonly OperationType[];
  readonly worksWhenStopped?: boolean;
  /** Goes back after a failure too, and not only when cancelled. */
  readonly undoesFailure?: boolean;
  /** Fails at its deadline, and so goes back, where another type is aborted. */
  readonly undoesTimeout?: boolean;
  /** The other shards get the edits only once the first has succeeded with them. */
  readonly triesOneShard?: boolean;
  /** The Cluster to make, for a type that names one which is not there yet. */
  found?(context: Context, request: OpsRequest): Checked<Cluster>;
  /** Checks the request and works out absolute values, so that writing them twice changes nothing. Pure. */
  plan(scene: Scene): Checked<Edit[]>;
  /** Problems that only the API server can tell of. It changes nothing. */
  confirm?(scene: Scene, edits: readonly Edit[], client: Client): Promise<string[]>;
  /** How far the edits have come. On the way back it is given them reversed. Pure. */
  follow(scene: Scene, edits: readonly Edit[]): Progress;
  /** Work that no edit stands for, done on each pass while the request is Running. It must bear repetition. */
  carryOn?(context: Context, scene: Scene): Promise<Pick<Step, 'status' | 'wakeAt'>>;
  /** Stops that work, once the request has ended. */
  callOff?(context: Context, request: OpsRequest): Promise<void>;
  /** Lets go of what is held in memory for a request that has been deleted. Kubernetes collects what it owned. */
  forget?(request: OpsRequest): void;
  /** Why the edits have to stay when the request is cancelled. */
  whyNoWayBack?(edits: readonly Edit[]): string | undefined;
}
