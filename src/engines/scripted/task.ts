// One action that is due, with what its beginning and its end mean for the ledger.
import type { Call } from '../engine.ts';
import type { Ledger } from './ledger.ts';

export type Entry = (ledger: Ledger) => Ledger;

export interface Task {
  /** For the event. */
  readonly reason: string;
  /** Also tells it from the group's other tasks. */
  readonly message: string;
  readonly call: Call;
  /** Stored before the action starts. */
  readonly begun?: Entry;
  readonly succeeded?: Entry;
  readonly failed?: Entry;
  /** Whether the group is as its spec says even while this is outstanding. */
  readonly aside?: boolean;
  /** Whether the action's failure is the server's verdict on a parameter. */
  readonly judgesParameter?: boolean;
}
