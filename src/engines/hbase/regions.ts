// What the region servers' reports add up to, and where regions have to move next. Pure.
import { isDeepStrictEqual } from 'node:util';
import type { Pod } from '../../api/core.ts';
import { isRunning } from '../../api/pod-state.ts';
import { listOf, listOfNames } from '../../api/problems.ts';
import { done, type Group, type Member, type MemberView, type Move, type Reports, type View, wait } from '../engine.ts';
import type { Roster, ServerName } from './client.ts';
import { masterOf } from './masters.ts';
import type { SettingsReport } from './settings.ts';

export interface RegionServerReport extends SettingsReport {
  /** Absent until a master has admitted it, and while it stops. */
  readonly server?: ServerName;
  readonly regions: number;
  /** What the active master said just before the regions were counted. Absent if there is none that answers. */
  readonly roster?: Omit<Roster, 'live'>;
  /** Whether it has started lately or had its drain called off, and the balancer has not been asked to give it regions since. */
  readonly isNew?: boolean;
}

/** A member that serves. */
export interface Online extends Pick<Member, 'name' | 'fate'>, RegionServerReport {
  readonly pod: Pod;
  readonly server: ServerName;
}

export type Plan =
  | Exclude<Move, { kind: 'step' }>
  | { readonly kind: 'drain'; readonly servers: readonly Online[]; readonly message: string }
  | { readonly kind: 'undrain'; readonly servers: readonly ServerName[]; readonly message: string }
  | { readonly kind: 'balance'; readonly servers: readonly Online[]; readonly message: string };

const NO_MASTER = wait('Waiting for an active master');

const isGoing = ({ fate, pod }: Online) => fate === 'leave' || pod.metadata.deletionTimestamp !== undefined;
const isDraining = ({ server, roster }: RegionServerReport) =>
  roster?.draining.some((name) => isDeepStrictEqual(name, server)) ?? false;
/** Empty alone would not do: the master could give it a region the next moment. */
const isDrained = (report: RegionServerReport) => isDraining(report) && report.regions === 0;

function onlineOf({ members }: Group, reports: Reports<RegionServerReport>): Online[] {
  return members.flatMap(({ name, fate, pod }) => {
    const report = reports.get(name);
    return pod && report?.server ? [{ ...report, name, fate, pod, server: report.server }] : [];
  });
}

export function viewOfRegionServers(group: Group, reports: Reports<RegionServerReport>): View {
  const live = masterOf(group)?.report?.live;
  const memberView = ({ name, host, pod }: Member): MemberView => {
    const report = reports.get(name);
    if (report?.server) return { serving: true, counted: !isDrained(report) };
    // A server that is down serves no region, and its log is on the shared file system, where the master recovers it.
    if (report) return { serving: false, counted: false };
    return { counted: isRunning(pod) ? live?.includes(host) : false };
  };
  return {
    available: onlineOf(group, reports).length > 0,
    members: new Map(group.members.map((member) => [member.name, memberView(member)])),
  };
}

/** Empties the servers that are going, and has all others take regions. */
export function planRegions(group: Group, reports: Reports<RegionServerReport>): Plan {
  const online = onlineOf(group, reports);
  if (online.length === 0) return wait('Waiting for a master to admit the region servers');
  const roster = online.find((one) => one.roster)?.roster;
  if (!roster) return NO_MASTER;

  // Marks outlive their servers, and are left behind by a rollout or a scale-in that was called off.
  const stays = (name: ServerName) =>
    !online.some((one) => isDeepStrictEqual(one.server, name) && (one.fate !== 'stay' || isGoing(one)));
  const isSilent = ({ host }: ServerName) =>
    !online.some(({ server }) => server.host === host) && (masterOf(group)?.report?.live?.includes(host) ?? true);
  const marked = roster.draining.filter((name) => stays(name) && !isSilent(name));
  if (marked.length > 0) {
    const hosts = new Set(marked.map(({ host }) => host.split('.')[0] ?? host));
    return { kind: 'undrain', servers: marked, message: `Ending the drain of ${listOf([...hosts], 'and')}` };
  }

  const [going, staying] = [online.filter(isGoing), online.filter((one) => !isGoing(one))];
  if (!going.every(isDrained)) {
    const message = `Waiting for a region server that can take the regions of ${listOfNames(going)}`;
    return staying.length > 0 ? drain(going) : wait(message);
  }
  const idle = staying.filter((one) => one.isNew && one.regions === 0 && !isDraining(one));
  if (!roster.balancerOn || idle.length === 0 || !staying.some(({ regions }) => regions > 1)) return done;
  return { kind: 'balance', servers: idle, message: `Giving ${listOfNames(idle)} regions` };
}

/** A lone server has nowhere to move its regions, and closes them as it stops. */
export function planStop(group: Group, reports: Reports<RegionServerReport>, { name }: Member): Plan {
  const online = onlineOf(group, reports);
  const own = online.find((one) => one.name === name);
  if (!own || isDrained(own) || online.length === 1) return done;
  return own.roster ? drain([own]) : NO_MASTER;
}

/** All are marked in one call, so that no region moves from one of them to another. */
function drain(servers: readonly Online[]): Plan {
  return { kind: 'drain', servers, message: `Moving the regions off ${listOfNames(servers)}` };
}
