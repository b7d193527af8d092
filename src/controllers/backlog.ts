// Says which status can be left unwritten while the operator has a backlog.
import type { KubeObject } from '../api/kind.ts';

/** After this long, a user is owed the reason why nothing runs yet, however busy the operator is. */
const LONGEST_SILENCE_MS = 60_000;

/**
 * When a fleet is created at once, a report that something is being created would be outdated before anyone read it,
 * and each delays the work that it speaks of. A refusal is never held back, nor what follows an earlier report. The
 * caller must look again later.
 */
export function canGoUnsaid(
  { isBehind }: { readonly isBehind: () => boolean },
  { metadata, status }: KubeObject & { readonly status?: unknown },
  { phase, mayBeRefused }: { readonly phase?: string; readonly mayBeRefused: boolean },
): boolean {
  const age = Date.now() - Date.parse(metadata.creationTimestamp ?? '');
  return !status && phase === 'Creating' && !mayBeRefused && age < LONGEST_SILENCE_MS && isBehind();
}
