// Lets the hand-overs and slot moves of one cluster take turns. Only one operator is active, so it need not be durable.
//
// A replica that is elected claims every slot that it believes its primary to own. If one changes hands during the
// election, the claim can win it back without its keys, and the rightful owner then deletes them. Two elections at once
// can split the vote, and leave clients paused until both time out.
import type { Pod } from '../../../api/core.ts';
import { LABEL } from '../../../api/labels.ts';

const lastInLine = new Map<string, Promise<unknown>>();

/** `pod` is any of the cluster's. */
export async function inTurn<T>({ metadata }: Pod, work: () => Promise<T>): Promise<T> {
  const cluster = `${metadata.namespace}/${metadata.labels?.[LABEL.cluster]}`;
  const turn = (lastInLine.get(cluster) ?? Promise.resolve()).then(work, work);
  lastInLine.set(cluster, turn);
  try {
    return await turn;
  } finally {
    if (lastInLine.get(cluster) === turn) lastInLine.delete(cluster);
  }
}
