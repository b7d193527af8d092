// What a Component's status says of its certificates. Pure.
import { listOf } from '../../api/problems.ts';
import type { Situation } from '../component/situation.ts';
import { type Observation, timestamp } from '../conditions.ts';
import type { Upkeep } from './ensure.ts';

export function whatIsUnloaded({ members }: Situation, { switching }: Upkeep = {}): string | undefined {
  const behind = members.filter(({ reload }) => reload).map(({ name }) => name);
  if (behind.length > 0) return `Waiting for ${listOf(behind, 'and')} to load new certificates`;
  return switching ? "Waiting for all the Cluster's members to trust the new CA" : undefined;
}

export function certificateConditions({ problem, notAfter = Infinity }: Upkeep = {}): Observation[] {
  if (!problem && notAfter === Infinity) return [];
  const [reason, message] = problem ? ['IssuerProblem', problem] : ['Issued', `Valid until ${timestamp(notAfter)}`];
  return [{ type: 'CertificatesReady', holds: !problem, reason, message }];
}
