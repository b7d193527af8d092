// Chooses a primary when the last one has come back as a replica, as every pod does. Pure.
//
// The others will copy whoever is chosen, so a wrong choice destroys data. A primary that does not answer is never
// replaced from here: it may still be taking writes, and only a majority of Sentinels may decide against it.
import { listOf } from '../../../api/problems.ts';
import { type Member, wait } from '../../engine.ts';
import { isEnding, type Picture } from './picture.ts';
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
  const absent = group.members.filter((member) => !isPresent(member));
  if (absent.length > 0 && !absentAreOlder(picture))
    return wait(`Waiting for ${namesOf(absent)}, which may have the newest data; rebuild a member to give its data up`);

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

/**
 * Whether the last primary vouches for those that are absent: it is back with the history that it was last seen
 * writing, and either stopped at the very end of that history or has a replica that ran on to be compared with.
 */
function absentAreOlder({ group, reports, named, epoch, sentinelsHeard }: Picture): boolean {
  const { hasKeys, position } = (named && reports.get(named.name)) ?? {};
  const isCurrent =
    sentinelsHeard && String(epoch) === group.memory.epoch && position?.history === group.memory.history;
  return Boolean(hasKeys && isCurrent && (position?.exact || [...reports.values()].some(isEligible)));
}

/** The last primary had every write first, so it leads again unless another is shown to be ahead. */
function newest({ reports, named }: Picture, candidates: readonly Member[]): Member | undefined {
  // A member that has started without keys has lost them, whatever its note says.
  const holders = candidates.filter(({ name }) => {
    const report = reports.get(name);
    return report && (report.hasKeys || isEligible(report));
  });
  const unknown: Position = { history: 'unknown', parent: 'none', offset: 0, time: 0, exact: false };
  const positionOf = ({ name }: Member) => reports.get(name)?.position ?? unknown;
  const inOrder = (holders.length > 0 ? holders : candidates).toSorted(
    (a, b) => Number(b === named) - Number(a === named) || positionOf(b).time - positionOf(a).time,
  );
  const isBeaten = (member: Member) => inOrder.some((other) => isAhead(positionOf(other), positionOf(member)));
  return inOrder.find((member) => !isBeaten(member)) ?? inOrder[0];
}
