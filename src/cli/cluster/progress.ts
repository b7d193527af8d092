// Shows how far an OpsRequest has come, beside the members that it changes.
import { OpsRequest } from '../../api/kinds.ts';
import type { OperationPhase } from '../../api/operations.ts';
import { ageOf, oneLine, paintPhase } from '../terminal/text.ts';
import { watchCluster } from './describe.ts';
import { follow, named } from './follow.ts';
import { topologyOf } from './picture.ts';
import type { Session } from './session.ts';

const ENDINGS: Partial<Record<OperationPhase, string>> = {
  Succeed: 'succeeded',
  Failed: 'failed',
  Cancelled: 'was cancelled',
  Aborted: 'was aborted',
};

/** Undefined while it has not ended. */
export const endingOf = ({ status }: OpsRequest): string | undefined => status?.phase && ENDINGS[status.phase];

export function durationOf({ metadata, status }: OpsRequest): string {
  const end = status?.completionTimestamp;
  return ageOf(status?.startTimestamp ?? metadata.creationTimestamp, end ? Date.parse(end) : Date.now());
}

export function progressOf({ status }: OpsRequest): string {
  if (!status?.phase) return `${paintPhase('Pending')}: Waiting for the operator to see it`;
  const state = [paintPhase(status.phase), status.progress !== '-/-' && status.progress].filter(Boolean).join(' ');
  return [state, oneLine(status.message)].filter(Boolean).join(': ');
}

export function requestHints({ suggest }: Session, { metadata: { name } }: OpsRequest): string {
  return `To follow it: ${suggest(`describe-ops ${name} --watch`)}\nTo cancel it: ${suggest(`cancel-ops ${name}`)}`;
}

/** Returns the request as it ended. */
export async function followRequest(session: Session, request: OpsRequest): Promise<OpsRequest> {
  const { name, uid } = request.metadata;
  let latest = request;
  await follow(
    session,
    (watch) => {
      const requests = watch(OpsRequest, named(name), (seen) => {
        // A short time to live can delete a request between two frames.
        if (seen.metadata.uid === uid) latest = seen;
      });
      const sight = watchCluster(watch, request.spec.clusterName);
      return () => {
        const isOver = endingOf(latest) !== undefined;
        if (!isOver && !requests().some(({ metadata }) => metadata.uid === uid))
          throw new Error(`OpsRequest ${name} was deleted before it was seen to end`);
        const sighting = sight();
        const { picture = [], news = [] } = sighting ? topologyOf(sighting) : {};
        const progress = progressOf(latest);
        const headline = `${latest.spec.type}, ${durationOf(latest)}   ${progress}`;
        // A log gets the members once, as they ended up, and gets the reason for a bad end from the error.
        const ending = latest.status?.phase === 'Succeed' ? [progress, ...news] : [];
        return { picture: [headline, ...picture], news: isOver ? ending : [progress], isOver };
      };
    },
    { stream: process.stderr, farewell: `The operation goes on.\n${requestHints(session, request)}` },
  );
  return latest;
}

export function expectEnd(request: OpsRequest, phase: OperationPhase): void {
  if (request.status?.phase === phase) return;
  const why = oneLine(request.status?.message);
  throw new Error(`OpsRequest ${request.metadata.name} ${endingOf(request)}${why && `: ${why}`}`);
}
