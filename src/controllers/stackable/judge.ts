// Runs a translation through the Cluster's own checks, and words what they find in the ZookeeperCluster's terms. Pure.
import { type Checked, invalid, messageOf, valid } from '../../api/problems.ts';
import type { ZookeeperCluster } from '../../api/stackable-kinds.ts';
import { type Existing, resolveCluster, type ResolvedCluster } from '../cluster/resolve.ts';
import type { Catalogue } from '../definitions/catalogue.ts';
import { type Referents, translate, type Translation } from './translate.ts';

export function judgeZookeeper(
  zookeeper: ZookeeperCluster,
  referents: Referents,
  catalogue: Catalogue,
  existing?: Existing,
): Checked<Translation & { readonly resolved: ResolvedCluster }> {
  let translation: Checked<Translation>;
  try {
    translation = translate(zookeeper, referents);
  } catch (error) {
    // The API server stores these unchecked, so that a list in them may be anything.
    if (!(error instanceof TypeError)) throw error;
    return invalid(`spec: podOverrides or objectOverrides are not in the shape of their objects (${messageOf(error)})`);
  }
  if (!translation.ok) return translation;
  const resolved = resolveCluster(translation.value.cluster, catalogue, existing);
  return resolved.ok
    ? valid({ ...translation.value, resolved: resolved.value })
    : invalid(...new Set(resolved.problems.map((problem) => reworded(problem, translation.value))));
}

/** By how a problem with a component opens. Those that do not open with `spec` are relative to a group. */
const FIELDS: readonly (readonly [RegExp, string])[] = [
  [/^serviceVersion/, 'spec.image.productVersion'],
  [/^name/, 'metadata.name'],
  [/^replicas/, 'spec.servers.roleGroups'],
  [/^(issuer|peerIssuer)\.lifetime/, 'spec.servers.config.requestedSecretLifetime'],
  [
    /^instances: "([^"]+)" has members, so its firstMemberId/,
    'spec.servers.roleGroups.$1: has servers, so its myidOffset',
  ],
  [/^volumeClaimTemplates/, 'config.resources.storage'],
  [/^resources\.requests\.cpu/, 'config.resources.cpu.min'],
  [/^resources\.(requests|limits)\.memory/, 'config.resources.memory.limit'],
  [/^env/, 'envOverrides'],
  [/^(labels|annotations)/, 'podOverrides.metadata.$1'],
];

function reworded(problem: string, { groups }: Translation): string {
  const [, index, rest = problem] = /^spec\.componentSpecs\[0\]\.(?:instances\[(\d+)\]\.)?(.*)$/s.exec(problem) ?? [];
  const [opening, field] = FIELDS.find(([pattern]) => pattern.test(rest)) ?? [/^/, ''];
  const text = rest.replace(opening, field);
  return /^(spec|metadata)\./.test(text) ? text : `${groups[Number(index)]?.field ?? 'spec.servers'}.${text}`;
}
