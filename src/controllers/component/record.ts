// The few facts about a component that cannot be observed while its pods are down. They are kept in a ConfigMap that
// lives as long as the volumes do, and are always written before anything that depends on them.
import * as z from 'zod';
import { type Claim, ConfigMap, type Pod } from '../../api/core.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import type { Parameters } from '../../engines/engine.ts';
import { same } from '../digest.ts';
import { NameTaken, type Store } from '../store.ts';
import { byOrdinal } from './instances.ts';
import { keptObject } from './metadata.ts';
import type { Resolved } from './resolve.ts';

const parameters = z.record(z.string(), z.string().nullable());

const schema = z.object({
  format: z.literal(1),
  /** The UID of the Component. Another UID means that these are kept volumes. */
  owner: z.string(),
  /** Present until the group has first served: the dynamic parameters that all founders must agree on. */
  founding: parameters.optional(),
  /** Everyone whom the engine may count on. A member is listed before its pod is made, and until it has left. */
  members: z.array(z.object({ name: z.string(), ordinal: z.int(), template: z.string().optional(), id: z.int() })),
  /** What the driver asked to have kept. */
  memory: z.record(z.string(), z.string()).optional(),
  /** The last parameters that every member ran. */
  goodParameters: parameters.optional(),
  /** The digest of parameters that a member did not come back with, and what it said. */
  rejected: z.object({ digest: z.string(), message: z.string() }).optional(),
});
export type ComponentRecord = z.infer<typeof schema>;
export type Enrolled = ComponentRecord['members'][number];

export const recordName = (component: string): string => `${component}-record`;

export class UnreadableRecord extends Error {}

export function readRecord(stored: ConfigMap | undefined): ComponentRecord | undefined {
  try {
    return stored && schema.parse(JSON.parse(stored.data?.record ?? ''));
  } catch {
    throw new UnreadableRecord(
      `ConfigMap ${stored?.metadata.name} was edited, or written by a newer Keelson; restore it, or delete it to have it rebuilt from the pods`,
    );
  }
}

export async function writeRecord(store: Store, resolved: Resolved, record: ComponentRecord): Promise<void> {
  const head = keptObject(ConfigMap, resolved, recordName(resolved.name));
  const stored = store.get(ConfigMap, head.metadata);
  if (stored && stored.metadata.labels?.[LABEL.cluster] !== resolved.cluster) throw new NameTaken(stored);
  if (same(readRecord(stored), record)) return;
  const data = { record: JSON.stringify(record) };
  if (stored)
    await store.patch(ConfigMap, stored, { metadata: { resourceVersion: stored.metadata.resourceVersion }, data });
  else await store.create(ConfigMap, { ...head, data });
}

export interface Traces {
  readonly record?: ComponentRecord;
  readonly pods: readonly Pod[];
  readonly claims: readonly Claim[];
}

/** Brings the list of members up to the spec, and decides whether the group is yet to be founded. */
export function enrol(resolved: Resolved, { record, pods, claims }: Traces, dynamic: Parameters): ComponentRecord {
  const owner = resolved.component.metadata.uid ?? '';
  const nothingLeft = pods.length === 0 && claims.every(({ metadata }) => metadata.deletionTimestamp);
  const keepsData =
    resolved.spec.volumes?.length ||
    resolved.instances.some(({ template }) => resolved.blueprintOf(template).claims.length > 0);
  // A group that had volumes and lost them all is not founded again: clients would find an empty database and no sign of why.
  if (nothingLeft && (record?.owner !== owner || record.founding || !keepsData)) {
    const { goodParameters, rejected } = record?.owner === owner ? record : {};
    return { format: 1, owner, founding: dynamic, members: withIds([], resolved), goodParameters, rejected };
  }
  // Founders that started from different lists of members could each form a quorum.
  if (record?.founding) return { ...record, owner };

  const known = record?.members ?? [];
  const strays = pods
    .filter(({ metadata }) => !metadata.deletionTimestamp && !known.some(({ name }) => name === metadata.name))
    .map(memberOf);
  return { ...record, format: 1, owner, members: withIds([...known, ...strays], resolved) };
}

function memberOf({ metadata: { name, labels, annotations } }: Pod): Enrolled {
  const ordinal = Number(name.split('-').at(-1));
  return {
    name,
    ordinal,
    template: labels?.[LABEL.instanceTemplate],
    id: Number(annotations?.[ANNOTATION.memberId] ?? ordinal),
  };
}

const FIRST_SPARE_ID = 128;

/** A member's id follows from its ordinal where that id is free, and is otherwise the lowest spare one. */
function withIds(known: readonly Enrolled[], { instances, blueprintOf }: Resolved): Enrolled[] {
  const members = new Map(known.map((member) => [member.name, member]));
  const taken = new Set(known.map(({ id }) => id));
  let spare = FIRST_SPARE_ID;
  for (const instance of instances) {
    while (taken.has(spare)) spare++;
    const { name, template, ordinal } = instance;
    const first = blueprintOf(template).firstMemberId ?? (template || ordinal >= FIRST_SPARE_ID ? undefined : 0);
    const id = members.get(name)?.id ?? (first === undefined || taken.has(first + ordinal) ? spare : first + ordinal);
    members.set(name, { ...instance, id });
    taken.add(id);
  }
  return [...members.values()].toSorted(byOrdinal);
}
