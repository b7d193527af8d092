// What keeps a backup or a restore from going on, and for how long that is borne.
import type { Backup, Restore } from '../../api/kinds.ts';
import { isApiError } from '../../kube/errors.ts';
import { timestamp } from '../conditions.ts';

/** Why something cannot go on. Time may mend what is to `wait`: ten minutes of it, or `patienceMs` from the very start. */
export interface Obstacle {
  readonly kind: 'wait' | 'fail';
  readonly message: string;
  readonly patienceMs?: number;
}

export const waitFor = (message: string, patienceMs?: number): Obstacle => ({ kind: 'wait', message, patienceMs });
export const fail = (message: string): Obstacle => ({ kind: 'fail', message });

/** For a `catch`: a refusal by the API server is final, as asking again would be refused again. */
export function failOnRefusal(error: unknown): Obstacle {
  if (!isApiError(error, 400, 403, 413, 422)) throw error;
  return fail(`The API server refused: ${error.message}`);
}

const PATIENCE_MS = 600_000;

/** What an obstacle means for a status. A wait with a patience of its own does not use up the usual one. */
export function verdictOn({ kind, message, patienceMs }: Obstacle, { metadata, status }: Backup | Restore) {
  const waitingSince = patienceMs ? undefined : (status?.waitingSince ?? timestamp());
  const allowedMs = patienceMs ?? PATIENCE_MS;
  if (kind === 'fail') return { hasFailed: true, message };
  return Date.now() - Date.parse(waitingSince ?? metadata.creationTimestamp ?? '') < allowedMs
    ? { hasFailed: false, message: `Waiting, as ${message}`, waitingSince }
    : { hasFailed: true, message: `Gave up after ${allowedMs / 60_000} minutes, as ${message}` };
}
