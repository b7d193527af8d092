// Chooses the one thing to do next about a component's members. Pure.
import type { Pod } from '../../api/core.ts';
import { hasEnded, isReady, isRunning } from '../../api/pod-state.ts';
import { listOfNames } from '../../api/problems.ts';
import { done, type Move, wait } from '../../engines/engine.ts';
import { dueForChange, type MemberState, type Situation } from './situation.ts';

/**
 * What the controller itself does to pods. `stop` and `restart` keep the claims, `rebuild` replaces them, and `remove`
 * leaves them to the retention policy.
 */
export interface Act {
  readonly kind: 'stop' | 'restart' | 'rebuild' | 'remove' | 'resize';
  readonly members: readonly MemberState[];
  readonly message: string;
}

export type Decision = Move | Act;

const REJECTED_PAUSE_MS = 30_000;

const hasLivePod = ({ pod }: MemberState): boolean => pod !== undefined && !pod.metadata.deletionTimestamp;

/** In order of urgency. One that can only wait does not hold up a later one that can act. */
const CONCERNS = [evacuateLeader, repair, removeDeparted, switchOver, converge, stopNext, resize, furnish];

export function decide(situation: Situation): Decision {
  if (situation.resolved.spec.stop) {
    const members = situation.members.filter(hasLivePod);
    return members.length > 0 ? { kind: 'stop', members, message: `Stopping ${listOfNames(members)}` } : done;
  }
  const decisions = CONCERNS.map((concern) => concern(situation));
  return (
    decisions.find(({ kind }) => kind !== 'done' && kind !== 'wait') ??
    decisions.find(({ kind }) => kind === 'wait') ??
    done
  );
}

/** An evicted or deleted leader waits in its pre-stop hook for this. */
function evacuateLeader({ driver, group, reports, view, members }: Situation): Decision {
  return members.some((member) => member.name === view.leader && !hasLivePod(member))
    ? driver.handOver(group, reports)
    : done;
}

/** A pod that serves nobody can be replaced without the engine's leave, which a broken group could never give. */
function repair({ resolved, members, view, group, now }: Situation): Decision {
  // A node that turns a pod away at once will do so again, so a new pod is left for a while, to be seen in the status.
  const isDue = (pod: Pod) =>
    hasEnded(pod) && now - Date.parse(pod.metadata.creationTimestamp ?? '') > REJECTED_PAUSE_MS;
  const ended = members.filter((member) => hasLivePod(member) && member.pod && isDue(member.pod));
  if (ended.length > 0)
    return {
      kind: 'restart',
      members: ended,
      message: `Replacing ${listOfNames(ended)}, which the node has given up on`,
    };

  // If the new spec is what makes a member fail, giving it to another would only spread the damage.
  if (members.some((member) => (member.failure && member.change === 'none') || member.pod?.metadata.deletionTimestamp))
    return done;
  const broken = dueForChange(resolved, members).find(({ pod, serving, claims, change }) => {
    const mayHoldLastCopy =
      !resolved.engine.holdsNoData && claims.length === 0 && isRunning(pod) && !view.available && !group.founding;
    const needsNewPod = change === 'restart' || (change === 'resize' && !pod?.spec?.nodeName);
    return needsNewPod && !serving && !isReady(pod) && !mayHoldLastCopy;
  });
  return broken
    ? {
        kind: 'restart',
        members: [broken],
        message: `Replacing ${broken.name}, which is not serving, with the present spec`,
      }
    : done;
}

function removeDeparted({ members }: Situation): Decision {
  const departed = members.filter(({ fate, counted }) => fate === 'leave' && counted === false);
  return departed.length > 0
    ? { kind: 'remove', members: departed, message: `Removing ${listOfNames(departed)}` }
    : done;
}

function switchOver({ driver, group, reports, view, members, switchover }: Situation): Decision {
  if (!switchover || !view.leader) return done;
  if (switchover.to ? view.leader === switchover.to : view.leader !== switchover.from) return done;
  const candidate = members.find(({ name }) => name === switchover.to);
  if (switchover.to && !candidate) return wait(`${switchover.to} is not a member, so it cannot lead`);
  const move = driver.handOver(group, reports, candidate);
  return move.kind === 'done' ? wait(`No other member can take over from ${view.leader}`) : move;
}

function converge({ driver, group, reports }: Situation): Decision {
  return driver.converge(group, reports);
}

function furnish({ driver, group, reports }: Situation): Decision {
  return driver.furnish?.(group, reports) ?? done;
}

function stopNext(situation: Situation): Decision {
  const { driver, group, reports, view, members } = situation;
  const member = members.find(({ fate }) => fate === 'restart' || fate === 'rebuild');
  if (!member) return done;
  // Stopping a working member waits for the membership to be right. Rebuilding a broken one may be what makes it so.
  if (member.serving && converge(situation).kind !== 'done') return done;
  const handOver = member.name === view.leader ? driver.handOver(group, reports) : done;
  if (handOver.kind !== 'done') return handOver;
  const consent = driver.mayStop(group, reports, member);
  if (consent.kind !== 'done') return consent;
  return member.fate === 'rebuild'
    ? { kind: 'rebuild', members: [member], message: `Rebuilding ${member.name} on new volumes` }
    : { kind: 'restart', members: [member], message: `Restarting ${member.name} with the present spec` };
}

function resize({ resolved, members }: Situation): Decision {
  const due = dueForChange(resolved, members);
  const underWay = due.find(({ change }) => change === 'resizing');
  if (underWay) return wait(`Waiting for the node to resize ${underWay.name}`);
  // A starved member is helped at once. A working one waits for the rest, in case the new size is what broke them.
  const member = due.find(
    ({ change, serving, pod }) =>
      change === 'resize' && pod?.spec?.nodeName && (!serving || members.every((other) => other.serving)),
  );
  return member ? { kind: 'resize', members: [member], message: `Resizing ${member.name} in place` } : done;
}
