// Puts the servers' reports together into one picture of the ensemble.
import type { Group, Member, MemberView, Report, Reports, View } from '../engine.ts';
import { type Config, type Server, votes } from './servers.ts';

export type Mode = 'leader' | 'follower' | 'observer';

export interface ServerReport extends Report {
  /** Absent while the server is not part of a working quorum. */
  readonly mode?: Mode;
  readonly zxid: bigint;
  /** The membership, which only the leader is asked for. */
  readonly config?: Config;
}

/** An ensemble whose leader has been found and has said who its members are. */
export interface Ensemble {
  readonly group: Group;
  readonly leader: Member;
  readonly config: Config;
  /** Whether a write has been committed since the last reconfiguration, which shows that it is in force. */
  readonly configInForce: boolean;
  /** The modes of the servers that can be relied on, by id: serving, and in a pod that is not going away. */
  readonly modes: ReadonlyMap<number, Mode>;
}

/** A deposed leader can take a moment to notice. The higher zxid, which opens with the epoch, is the true one. */
function findLeader({ members }: Group, reports: Reports<ServerReport>) {
  const claims = members.flatMap((member) => {
    const report = reports.get(member.name);
    return report?.mode === 'leader' ? [{ member, report }] : [];
  });
  return claims.toSorted((a, b) => Number(b.report.zxid - a.report.zxid))[0];
}

export function ensembleOf(group: Group, reports: Reports<ServerReport>): Ensemble | undefined {
  const { member: leader, report } = findLeader(group, reports) ?? {};
  if (!leader || !report?.config) return undefined;
  const modes = new Map<number, Mode>();
  for (const member of group.members) {
    const mode = reports.get(member.name)?.mode;
    if (mode && !member.pod?.metadata.deletionTimestamp && (mode !== 'leader' || member === leader))
      modes.set(member.id, mode);
  }
  return { group, leader, config: report.config, configInForce: report.zxid > report.config.version, modes };
}

/** An observer acknowledges nothing, so it counts for no quorum until it has come back as a follower. */
export function acknowledges({ modes }: Ensemble, id: number): boolean {
  return modes.get(id) === 'leader' || modes.get(id) === 'follower';
}

export function hasQuorum(ensemble: Ensemble, servers: readonly Server[], without?: Member): boolean {
  const voters = servers.filter(votes);
  return voters.filter(({ id }) => id !== without?.id && acknowledges(ensemble, id)).length > voters.length / 2;
}

export function viewOf(group: Group, reports: Reports<ServerReport>): View {
  const leader = findLeader(group, reports);
  const ensemble = ensembleOf(group, reports);
  // Only a leader that a quorum is seen to follow can vouch that a server is gone.
  const trusted = ensemble?.configInForce && hasQuorum(ensemble, ensemble.config.servers) ? ensemble.config : undefined;

  const memberView = (member: Member): MemberView => {
    const report = reports.get(member.name);
    const role = report?.mode === 'leader' && member !== leader?.member ? undefined : report?.mode;
    const sameEpoch = role && report && leader && report.zxid >> 32n === leader.report.zxid >> 32n;
    return {
      role,
      serving: report && role !== undefined,
      counted: trusted?.servers.some(({ id, host }) => id === member.id || host === member.host),
      lag: sameEpoch ? Math.max(0, Number(leader.report.zxid - report.zxid)) : undefined,
    };
  };
  return {
    available: leader !== undefined,
    leader: leader?.member.name,
    members: new Map(group.members.map((member) => [member.name, memberView(member)])),
  };
}
