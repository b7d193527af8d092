// What every controller is given, and what it gives back.
import type { KubeObject } from '../api/kind.ts';
import type { Logger } from '../kube/log.ts';
import type { PodAccess } from '../kube/pod-access.ts';
import type { Monitors } from './component/monitors.ts';
import type { Catalogue } from './definitions/catalogue.ts';
import type { Store } from './store.ts';

export interface Context extends PodAccess {
  readonly store: Store;
  readonly log: Logger;
  readonly monitors: Monitors;
  readonly clusterDomain: string;
  readonly catalogue: () => Catalogue;
  /** Whether more objects are waiting for some controller than it has workers. */
  readonly isBehind: () => boolean;
  readonly record: (object: KubeObject, type: 'Normal' | 'Warning', reason: string, message: string) => void;
}

export type Outcome = { readonly requeueAfterMs?: number } | void;

export interface Controller {
  readonly name: string;
  reconcile(key: string): Promise<Outcome>;
  /** Keys in different groups take turns, so that one busy group starves no other. */
  groupOf?(key: string): string;
  stop?(): void;
}

/** Makes a controller, and subscribes `enqueue` to the changes that concern it. */
export type ControllerFactory = (context: Context, enqueue: (key: string) => void) => Controller;
