// Decides the next change to who follows whom. Pure: the driver carries it out.
import { listOf } from '../../../api/problems.ts';
import { done, type Member, type Move, wait } from '../../engine.ts';
import { addressOf, NOWHERE, wordsOf } from '../address.ts';
import { PORT } from '../flavours.ts';
import type { Settings } from '../settings.ts';
import { elect, type Election } from './election.ts';
import { isEnding, isFenced, type Picture, stays } from './picture.ts';
import { isEligible } from './report.ts';

type Pause = Exclude<Move, { kind: 'step' }>;

export type Plan =
  | Pause
  | Election
  | { readonly kind: 'follow'; readonly leader: Member; readonly members: readonly Member[] }
  | { readonly kind: 'hand-over'; readonly leader: Member; readonly member: Member };

export const ELIGIBLE = '100';

function announcementOf(member: Member): Settings {
  const [host, port] = wordsOf(addressOf(member, PORT.server));
  return { 'replica-announce-ip': host, 'replica-announce-port': port };
}

/**
 * What a member is set to as it links. Valkey 9 takes up to a second to notice a copy that has arrived on its disk, so
 * a copy of nothing skips the disk. Any other is safer there, where it can serve as the log at once.
 */
export function linkSettings({ group, reports, leader }: Picture, member: Member): Settings {
  const name = 'repl-diskless-load';
  const isUnset = reports.get(member.name)?.settings[name] === 'disabled' && !(name in group.parameters);
  const isEmpty = leader && !reports.get(leader.name)?.hasKeys;
  return { ...announcementOf(member), ...(isUnset && isEmpty && { [name]: 'on-empty-db' }) };
}

export function planRoles(picture: Picture): Plan {
  const { group, reports, leader, epoch, watches, failingOver, sentinelsHeard } = picture;
  if (!leader) return elect(picture);
  const address = addressOf(leader, PORT.server);
  // Only a new epoch moves a Sentinel, be it just to the same primary's new address.
  if (!failingOver && [...watches.values()].some((watch) => watch?.epoch === epoch && watch.primary !== address))
    return { kind: 'promote', member: leader };

  const members = group.members.filter((member) => {
    const report = reports.get(member.name);
    if (!report || report.loading || member === leader || isEnding(member)) return false;
    if (report.upstream === NOWHERE) return true;
    const isMisnamed = Object.entries(announcementOf(member)).some(([name, value]) => report.settings[name] !== value);
    // Any other role may be Sentinel's doing, and the newer truth. It is overruled only when Sentinel says otherwise.
    return (report.upstream !== address || isMisnamed) && sentinelsHeard && !failingOver;
  });
  if (members.length > 0) return { kind: 'follow', leader, members };
  return stays(leader) ? done : planHandOver(picture);
}

/** The settings that the driver owns. A replica's announcement is set as it links, since only then is it sent. */
export function ownSettings(picture: Picture, member: Member): Settings {
  const { reports, leader, followers } = picture;
  const report = reports.get(member.name);
  const hasCaughtUp = followers.includes(member) || (report !== undefined && isEligible(report));
  return {
    'min-replicas-to-write': isFenced(picture) ? '1' : '0',
    ...(member === leader && announcementOf(member)),
    'replica-priority': member === leader || (stays(member) && hasCaughtUp) ? ELIGIBLE : '0',
  };
}

/** What is still to happen by itself before the group would survive the loss of its primary. */
export function whatIsAwaited({ group, reports, leader, followers, epoch, watches }: Picture): Pause {
  const waitFor = (names: string[], what: string) =>
    names.length > 0 ? wait(`Waiting for ${listOf(names, 'and')} ${what}`) : undefined;
  const staying = group.members.filter(stays);
  const behind = staying.filter((one) => one !== leader && reports.has(one.name) && !followers.includes(one));
  const unexposed = staying.filter(({ exposed }) => exposed === 'pending');
  const replicas = followers.filter(stays).map((member) => addressOf(member, PORT.server));
  const unaware = [...watches].filter(
    ([, watch]) =>
      watch?.epoch !== epoch ||
      !replicas.every((address) => watch.replicas.includes(address) && watch.runIds[address] !== ''),
  );
  return (
    waitFor(
      behind.map(({ name }) => name),
      `to catch up with ${leader?.name}`,
    ) ??
    waitFor(
      unexposed.map(({ name }) => name),
      'to be given an outside address',
    ) ??
    waitFor(
      unaware.map(([name]) => name),
      'to know the primary and its replicas',
    ) ??
    done
  );
}

export function planHandOver({ group, leader, followers, failingOver }: Picture, candidate?: Member): Plan {
  if (!leader || failingOver) return wait('Waiting for a primary');
  const heirs = group.members.filter(
    (member) => member !== leader && stays(member) && (!candidate || member.name === candidate.name),
  );
  if (heirs.length === 0) return candidate ? wait(`${candidate.name} is leaving, so it cannot lead`) : done;
  const member = heirs.find((heir) => followers.includes(heir) && !isEnding(heir));
  return member
    ? { kind: 'hand-over', leader, member }
    : wait(`Waiting for ${listOf(heirs.map(({ name }) => name))} to catch up, so that it can lead`);
}

const PROXY_REST_MS = 1200;
/** A pod with less time left than this cannot spare any. */
const AMPLE_GRACE_MS = 15_000;

/**
 * How long a primary whose pod was deleted goes on taking writes before it hands over. The deletion changes its Service,
 * and kube-proxy acts on no further change for a second. Clients that were let go sooner would be sent back to this pod,
 * and hang on its address once it had gone.
 */
export function restBeforeHandOver({ pod }: Member, now: number): number {
  return Date.parse(pod?.metadata.deletionTimestamp ?? '') - now > AMPLE_GRACE_MS ? PROXY_REST_MS : 0;
}

export function planStop({ group, reports, leader, failingOver }: Picture, { name, fate }: Member): Pause {
  if (failingOver) return wait('Waiting for Sentinel to finish its failover');
  if (leader && leader.name !== name) return done;
  if (fate !== 'rebuild') return leader ? done : wait(`Waiting for a primary before ${name} stops`);
  // Giving up a member that does not answer is how a user ends an election that waits for it.
  const othersHaveData = group.members.some((other) => other.name !== name && reports.get(other.name)?.hasKeys);
  return !reports.has(name) && othersHaveData
    ? done
    : wait(`${name} may hold the only copy of the data, so it cannot be rebuilt`);
}
