// Chooses a primary when the last one has come back as a replica, as every pod does. Pure.
//
// The others will copy whoever is chosen, so a wrong choice destroys data. A primary that does not answer is never
// replaced from here: it may still be taking writes, and only a majority of Sentinels may decide against it.
import { listOf } from '../../../api/problems.ts';
import { type Member, wait } from '../../engine.ts';
import { hasJoined, isEnding, lineageOf, type Picture, stays } from './picture.ts';
import { isAhead, type Position } from './position.ts';
import { isEligible } from './report.ts';

export type Election = ReturnType<typeof wait> | { readonly kind: 'promote'; readonly member: Member };

const namesOf = (members: readonly Member[]): string =>
  listOf(
    members.map(({ name }) => name),
    'and',
  );

export function elect(picture: Picture): Election {
  const { group, reports, named, hasSentinels } = picture;
  const isPresent = (member: Member) => reports.get(member.name)?.loading === false && !isEnding(member);
  const [first] = group.members;
  if (group.founding && first)
    return isPresent(first) ? { kind: 'promote', member: first } : wait(`Waiting for ${first.name}`);

  if (picture.failingOver) return wait('Waiting for Sentinel to finish its failover');
  if (named && !isPresent(named))
    return wait(`Waiting for ${named.name}, the last primary${hasSentinels ? ', or for Sentinel to replace it' : ''}`);
  const absent = group.members.filter((member) => !isPresent(member) && isAwaited(picture, member));
  if (absent.length > 0 && !absentAreOlder(picture))
    return wait(
      `Waiting for ${namesOf(absent)}, which may have the newest data; rebuild or remove a member to give its data up`,
    );

  const present = group.members.filter(isPresent);
  // A linked replica has no more than its primary, provided that the primary is among those compared.
  const linked = present.filter(({ name }) => reports.get(name)?.linked);
  if (linked.length > 0 && present.every(({ name }) => reports.get(name)?.upstream))
    return wait(`Waiting to hear from the primary of ${namesOf(linked)}`);
  const member = newest(
    picture,
    present.filter((one) => !linked.includes(one)),
  );
  return member ? { kind: 'promote', member } : wait('Waiting for a member to start');
}

/** Removing a silent member gives its data up, unless no other has any. */
function isAwaited({ group, reports }: Picture, member: Member): boolean {
  if (reports.has(member.name)) return true;
  return hasJoined(group, member) && (stays(member) || ![...reports.values()].some(({ hasKeys }) => hasKeys));
}

/** Whether no primary can have been named since the one that is remembered. */
const isRemembered = ({ group, epoch, sentinelsHeard }: Picture): boolean =>
  sentinelsHeard && String(epoch) === group.memory.epoch;

/**
 * Whether the last primary vouches for those that are absent: it is back with the history that it was last seen
 * writing, and either stopped at the very end of that history or has a replica that ran on to be compared with.
 */
function absentAreOlder(picture: Picture): boolean {
  const { group, reports, named } = picture;
  const { hasKeys, position } = (named && reports.get(named.name)) ?? {};
  const isCurrent = isRemembered(picture) && position?.history === group.memory.history;
  const isWhole = position?.exact && !position.partial;
  return Boolean(hasKeys && isCurrent && (isWhole || [...reports.values()].some(isEligible)));
}

/**
 * How many histories have followed the member's own. This counts before any clock, since a primary that was cut off and
 * replaced goes on looking current.
 */
function ageOf(picture: Picture, member: Member): number {
  const { history, parent, origin } = picture.reports.get(member.name)?.position ?? {};
  if (!history) return Infinity;
  const lineage = lineageOf(picture.group);
  if (lineage.includes(history)) return lineage.indexOf(history);
  // A history can begin unseen: in a failover, or when a primary gains its first replica or gives up on its last.
  if (!isRemembered(picture) || member === picture.named) return 0;
  // Or in a promotion that the operator did not live to remember.
  const forebear = lineage.findIndex((one) => one === parent || one === origin);
  return forebear < 0 ? Infinity : forebear;
}

/** The last primary had every write first, so it leads again unless another is shown to be ahead. */
function newest(picture: Picture, candidates: readonly Member[]): Member | undefined {
  const { reports, named } = picture;
  // A member that has started without keys has lost them, whatever its note says.
  const holders = candidates.filter(({ name }) => {
    const report = reports.get(name);
    return report && (report.hasKeys || isEligible(report));
  });
  const unknown: Position = { history: 'unknown', parent: 'none', offset: 0, time: 0, exact: false };
  const positionOf = ({ name }: Member) => reports.get(name)?.position ?? unknown;
  const least = Math.min(...holders.map((member) => ageOf(picture, member)));
  const latest = holders.filter((member) => ageOf(picture, member) === least);
  const inOrder = (latest.length > 0 ? latest : candidates).toSorted(
    (a, b) => Number(b === named) - Number(a === named) || positionOf(b).time - positionOf(a).time,
  );
  const isBeaten = (member: Member) => inOrder.some((other) => isAhead(positionOf(other), positionOf(member)));
  return inOrder.find((member) => !isBeaten(member)) ?? inOrder[0];
}
