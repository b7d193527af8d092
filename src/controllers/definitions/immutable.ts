// A ComponentDefinition or ShardingDefinition keeps the spec that it first became available with.
//
// That spec is packed into its status, which neither Helm nor kubectl writes. So running clusters can go on with it while
// an edit is refused, also after the operator has restarted.
import { gunzipSync, gzipSync } from 'node:zlib';
import { ANNOTATION } from '../../api/labels.ts';
import { MAX_SIZE } from '../../config/limits.ts';
import type { Definition } from '../../engines/engine.ts';
import { same } from '../digest.ts';

const FORMAT = '1:';

/** The fields that may change, by kind. A kind that is not here can change freely. */
const FREE_FIELDS: Readonly<Record<string, readonly string[]>> = {
  ComponentDefinition: [
    'provider',
    'description',
    'exporter',
    'minReadySeconds',
    'podManagementPolicy',
    'podUpdatePolicy',
    'podUpgradePolicy',
  ],
  ShardingDefinition: [],
};

const packedIn = ({ status }: Definition): string | undefined =>
  status && 'accepted' in status ? status.accepted : undefined;

export function acceptedSpecOf<T extends Definition>(definition: T): T['spec'] | undefined {
  const packed = packedIn(definition);
  if (!packed?.startsWith(FORMAT)) return undefined;
  try {
    const bytes = gunzipSync(Buffer.from(packed.slice(FORMAT.length), 'base64'), { maxOutputLength: MAX_SIZE });
    return JSON.parse(bytes.toString()) as T['spec'];
  } catch {
    return undefined;
  }
}

/** The value for `status.accepted`. */
export function acceptedOf(definition: Definition, isAvailable: boolean): string | undefined {
  if (!FREE_FIELDS[definition.kind]) return undefined;
  if (!isAvailable || same(acceptedSpecOf(definition), definition.spec)) return packedIn(definition);
  return FORMAT + gzipSync(JSON.stringify(definition.spec)).toString('base64');
}

/** The path of each outermost value that differs. */
function differences(was: unknown, is: unknown, path: string): string[] {
  if (same(was, is)) return [];
  if (!was || !is || typeof was !== 'object' || typeof is !== 'object') return [path];
  if (Array.isArray(was) && Array.isArray(is) && was.length !== is.length) return [path];
  const [before, after] = [new Map(Object.entries(was)), new Map(Object.entries(is))];
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((key) =>
    differences(before.get(key), after.get(key), Array.isArray(is) ? `${path}[${key}]` : `${path}.${key}`),
  );
}

export function editProblems(definition: Definition): string[] {
  const accepted = acceptedSpecOf(definition);
  if (!accepted || definition.metadata.annotations?.[ANNOTATION.mutable] === 'true') return [];
  const fixedPart = (spec: object) =>
    Object.fromEntries(Object.entries(spec).filter(([field]) => !FREE_FIELDS[definition.kind]?.includes(field)));
  const [first, ...others] = differences(fixedPart(accepted), fixedPart(definition.spec), 'spec');
  if (!first) return [];
  const more =
    others.length > 0 ? `, nor can ${others.length === 1 ? others[0] : `${others.length} other fields`}` : '';
  return [
    `${first}: cannot be changed under the same name${more}. Undo the edit, publish it under a new name, or annotate the definition with ${ANNOTATION.mutable}: "true". Running clusters keep the earlier spec`,
  ];
}
