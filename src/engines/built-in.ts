// What the definitions of all built-in engines have in common.
import type { Container, PodSpec } from '../api/core.ts';
import type { Kind } from '../api/kind.ts';
import { LABEL } from '../api/labels.ts';
import { amountOf } from '../api/quantity.ts';
import type { Definition, Provisions } from './engine.ts';

const SUFFIX = '-keelson';

/**
 * The name under which a built-in definition is published, and by which other built-in ones refer to it. It leaves the
 * plain name free for an addon's chart.
 */
export const builtInName = (name: string): string => (name.includes(SUFFIX) ? name : name + SUFFIX);
export const isBuiltInName = (name: string): boolean => name.endsWith(SUFFIX);
export const plainName = (name: string): string => name.replace(SUFFIX, '');

export function builtIn<T extends Definition>(
  engine: string,
  { apiVersion, kind }: Kind<T>,
  name: string,
  spec: T['spec'],
): T {
  const labels: Record<string, string> = { [LABEL.engine]: engine, [LABEL.managedBy]: 'keelson' };
  return { apiVersion, kind, metadata: { name: builtInName(name), labels }, spec } as T;
}

/** The settings that pass the `restricted` Pod Security level, for an image whose server runs as `user`. */
export function restricted(user: number): { pod: Partial<PodSpec>; container: Partial<Container> } {
  return {
    pod: {
      securityContext: {
        runAsNonRoot: true,
        runAsUser: user,
        runAsGroup: user,
        fsGroup: user,
        fsGroupChangePolicy: 'OnRootMismatch',
        seccompProfile: { type: 'RuntimeDefault' },
      },
    },
    container: { securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } } },
  };
}

/** For `Engine.check`. A pod with no limit has enough. */
export function memoryProblems({ resources }: Provisions, title: string, least: string): string[] {
  const limit = resources?.limits?.memory ?? least;
  return amountOf(limit) < amountOf(least)
    ? [`resources.limits.memory: ${limit} is too little for ${title}; give it at least ${least}`]
    : [];
}
