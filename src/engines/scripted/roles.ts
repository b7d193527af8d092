// Turns what the members' role probes print into one picture of who has which role. Pure.
import { leadingRoles } from '../../api/actions.ts';
import { LABEL } from '../../api/labels.ts';
import { isReady } from '../../api/pod-state.ts';
import type { Group, Member, Report, Reports } from '../engine.ts';

export interface Claim {
  /** Empty if the member has none. */
  readonly role: string;
  /** An unsigned 64-bit number that grows with each election, in decimal. */
  readonly version?: string;
}

export interface RoleReport extends Report, Partial<Claim> {
  /** Whether the latest probe failed or is overdue, so that this is what an earlier one said. */
  readonly doubtful?: boolean;
}

/** Undefined for output that is neither a role nor a role and a version. */
export function claimOf(output: string): Claim | undefined {
  const [role = '', version, ...rest] = output.trim().toLowerCase().split(/\s+/);
  if (version === undefined) return { role };
  return rest.length === 0 && /^\d{1,20}$/.test(version) ? { role, version } : undefined;
}

const versionOf = (claim?: Partial<Claim>): bigint => BigInt(claim?.version ?? -1);

/** A probe that has given a version prints none only when it is guessing. */
export const supersedes = (next: Claim, last: Claim | undefined): boolean => versionOf(next) >= versionOf(last);

export const labelOf = ({ pod }: Member): string | undefined => pod?.metadata.labels?.[LABEL.role];

/**
 * The roles of the members that have one. Of rivals for an exclusive role, the one with the highest version holds it.
 * Among equals it stays where it is: an old leader that comes back and still believes that it leads gets no writes.
 */
export function rolesOf({ definition, members }: Group, reports: Reports<RoleReport>): Map<string, string> {
  const declared = definition?.roles ?? [];
  const isProbed = definition?.lifecycleActions?.roleProbe !== undefined;
  const roles = new Map<string, string>();
  for (const { name: role, isExclusive } of declared) {
    // Without a probe, the label is for the pod to set.
    const claims = (member: Member) =>
      isProbed ? reports.get(member.name)?.role === role.toLowerCase() : labelOf(member) === role;
    const weight = (member: Member) =>
      4 * Number(!reports.get(member.name)?.doubtful) +
      2 * Number(isReady(member.pod)) +
      Number(labelOf(member) === role);
    const rivals = members
      .filter(claims)
      .toSorted(
        (a, b) => Number(versionOf(reports.get(b.name)) - versionOf(reports.get(a.name))) || weight(b) - weight(a),
      );
    for (const { name } of isExclusive ? rivals.slice(0, 1) : rivals) roles.set(name, role);
  }
  return roles;
}

export function leaderOf({ definition }: Group, roles: ReadonlyMap<string, string>): string | undefined {
  const leading = leadingRoles(definition ?? {});
  return [...roles].find(([, role]) => leading.includes(role))?.[0];
}

/** The members that could take over from this one. Where some roles vote, only those can. */
export function heirsOf({ definition, members }: Group, leader: Member): Member[] {
  const roles = definition?.roles ?? [];
  const mute = roles.some((role) => role.participatesInQuorum)
    ? roles.filter((role) => !role.participatesInQuorum)
    : [];
  return members.filter(
    (member) =>
      member.name !== leader.name && member.fate !== 'leave' && !mute.some(({ name }) => name === labelOf(member)),
  );
}
