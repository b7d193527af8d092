// The versions on offer, which changes of version are safe, and the step that ends an upgrade. Pure.
import { done, type Group, type Member } from '../engine.ts';
import type { Plan } from './plan.ts';
import type { Heard } from './replica-set.ts';
import type { Compatibility } from './report.ts';

export const VERSIONS = ['6.0.27', '7.0.28', '8.0.17'];

export const majorOf = (version: string): number => Number.parseInt(version);

/** A server opens data of its own major version and of the one before. */
export function whyNotOpened(version: string, dataVersion: string): string | undefined {
  const [wanted, present] = [majorOf(version), majorOf(dataVersion)];
  if (wanted < present)
    return `${version} cannot open data of feature compatibility version ${dataVersion}; to go back, restore a backup into a new Cluster`;
  if (wanted <= present + 1) return undefined;
  const next = VERSIONS.find((offered) => majorOf(offered) === present + 1) ?? `${present + 1}.0`;
  return `${version} would skip a major version, as the data's feature compatibility version is ${dataVersion}; upgrade to ${next} first, and let that finish`;
}

/**
 * Raising the feature compatibility version shuts the older program out, so it waits until every server runs the newer
 * and none is about to restart, which could be a change back.
 */
export function planCompatibility(
  { version, targetVersion }: Compatibility,
  everyone: readonly { readonly group: Group; readonly reports: Heard }[],
  through: { readonly group: Group; readonly member: Member },
): Plan {
  const running = new Set(
    everyone.flatMap(({ group, reports }) =>
      group.members.map(({ name, fate }) => (fate === 'stay' ? reports.get(name)?.series : undefined)),
    ),
  );
  const [series] = running;
  if (!series || running.size > 1 || (targetVersion ?? series) !== series || (version === series && !targetVersion))
    return done;
  return {
    kind: 'command',
    reason: 'Upgrade',
    message: `Raising the feature compatibility version to ${series}`,
    ...through,
    command: { setFeatureCompatibilityVersion: series, confirm: true },
    resumes: true,
  };
}
