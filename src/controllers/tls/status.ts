// What a Component's status says of its certificates. Pure.
import { listOf } from '../../api/problems.ts';
import type { Situation } from '../component/situation.ts';
import { type Observation, timestamp } from '../conditions.ts';
import type { Upkeep } from './ensure.ts';
import { awaitsAddress } from './standing.ts';

/** What keeps a pod from being made. */
export function whyUncertified(situation: Situation, { problem }: Upkeep = {}): string | undefined {
  if (!situation.tls.stamps) return problem ?? 'Waiting for a certificate';
  const member = situation.members.find((one) => awaitsAddress(situation, one));
  return member && `Waiting for the load balancer of ${member.name} to get an address, which its certificate must name`;
}

export function whatIsUnloaded({ members }: Situation, { switching, changed }: Upkeep = {}): string | undefined {
  const behind = members.filter(({ reload }) => reload).map(({ name }) => name);
  if (behind.length > 0) return `Waiting for ${listOf(behind, 'and')} to load new certificates`;
  if (changed) return 'Handing out new certificates';
  return switching ? "Waiting for all the Cluster's members to trust the new CA" : undefined;
}

export function certificateConditions({ problem, notAfter = Infinity }: Upkeep = {}): Observation[] {
  if (!problem && notAfter === Infinity) return [];
  const [reason, message] = problem ? ['IssuerProblem', problem] : ['Issued', `Valid until ${timestamp(notAfter)}`];
  return [{ type: 'CertificatesReady', holds: !problem, reason, message }];
}
