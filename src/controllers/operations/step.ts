// What the state machine asks the controller to do about one request.
import type { OpsRequestStatus } from '../../api/operations.ts';
import type { Write } from './edits.ts';

/**
 * Either `writes` or `status`, never both: the one is always worked out from what the other has stored, so the
 * operator may stop between any two steps.
 */
export interface Step {
  readonly writes?: readonly Write[];
  /** The fields that change. */
  readonly status?: OpsRequestStatus;
  /** Takes the request's wishes off these Components, although it has not ended. */
  readonly withdraws?: readonly string[];
  /** Makes the Cluster that the request names. */
  readonly founds?: boolean;
  /** Deletes the request. */
  readonly expired?: boolean;
  /** When to look again, even if nothing changes. */
  readonly wakeAt?: number;
}
