// `objectOverrides`: partial objects that are merged into those that Keelson makes for one owner, and into no other. Pure.
import { RoleBinding, type Service } from '../../api/core.ts';
import { keyOf, type KubeObject } from '../../api/kind.ts';
import { LABEL } from '../../api/labels.ts';
import { choices } from '../../api/problems.ts';
import { merged } from '../merge.ts';

/** The API server stores an override unchecked, so it may lack anything. */
type Override = Partial<KubeObject>;

const identityOf = ({ apiVersion, kind, metadata = { name: '' } }: Override): string =>
  `${apiVersion} ${kind} ${keyOf(metadata)}`;

export const overridesFor = <T extends Override>(object: KubeObject, overrides: readonly T[] = []): T[] =>
  overrides.filter((override) => identityOf(override) === identityOf(object));

/** Leaves out those that are refused. */
export function overridden<T extends KubeObject>(object: T, overrides: readonly KubeObject[] | undefined): T {
  return merged(object, ...overridesFor(object, overrides).filter((override) => forbiddenIn(override).length === 0));
}

/** Keelson finds its objects by these. */
const OWN_LABELS: readonly string[] = [LABEL.managedBy, LABEL.cluster, LABEL.component];

/** Keelson writes with its own permissions, so an override may not move an object, grant a role or claim an address. */
function forbiddenIn({ apiVersion: _, kind, metadata = { name: '' }, ...body }: Override): string[] {
  const { name: __, namespace: ___, labels, annotations: ____, ...otherMetadata } = metadata;
  return [
    ...Object.keys(otherMetadata).map((key) => `metadata.${key}`),
    ...Object.keys(labels ?? {}).flatMap((key) => (OWN_LABELS.includes(key) ? [`metadata.labels.${key}`] : [])),
    ...Object.keys(body).filter((key) => key === 'status' || kind === RoleBinding.kind),
    ...((body as Partial<Service>).spec?.externalIPs ? ['spec.externalIPs'] : []),
  ];
}

export function overrideProblems(objects: readonly KubeObject[], overrides: readonly Override[] = []): string[] {
  return overrides.flatMap((override, index) => {
    const field = `spec.objectOverrides[${index}]`;
    if (objects.some((object) => identityOf(object) === identityOf(override)))
      return forbiddenIn(override).map((key) => `${field}.${key}: cannot be overridden`);
    const alike = objects.filter(({ kind }) => kind === override.kind);
    const offered = alike.length > 0 ? alike.map(identityOf) : [...new Set(objects.map(({ kind }) => kind))];
    return [
      `${field}: ${identityOf(override)} matches nothing by apiVersion, kind, namespace and name; ${choices(offered)}`,
    ];
  });
}
