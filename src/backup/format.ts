// The description that each backup keeps of itself, in format 1. Every later release must read what this one writes, so
// fields may be added, but none may be removed, made required or given another meaning. docs/backup-format.md has the rest.
import { hash } from 'node:crypto';
import * as z from 'zod';
import { check, summarise } from '../api/problems.ts';
import { Hopeless } from '../engines/archivist.ts';

export const FORMAT = 1;
export const DESCRIPTION = 'backup.json';

const NAME = '[A-Za-z0-9_][\\w.-]*';

const file = z.object({
  name: z.string().regex(new RegExp(`^${NAME}$`)),
  /** Below the backup's folder. */
  key: z.string().regex(new RegExp(`^${NAME}(/${NAME})*$`)),
  /** Of the bytes as they are stored, which is with Zstandard. */
  size: z.int().min(0),
  sha256: z.string(),
  dataSize: z.int().min(0),
});
export type StoredFile = z.infer<typeof file>;

const subject = z.object({
  name: z.string(),
  namespace: z.string(),
  uid: z.string(),
  method: z.string(),
  contents: z.object({
    cluster: z.string(),
    clusterUID: z.string(),
    component: z.string(),
    engine: z.string(),
    serviceVersion: z.string(),
    shards: z.int().optional(),
    consistency: z.string(),
  }),
  /** The Cluster's spec, without credentials. */
  clusterSpec: z.record(z.string(), z.unknown()),
});
/** What is known of a backup before it is taken. */
export type Subject = z.infer<typeof subject>;

const description = subject.extend({
  startedAt: z.string(),
  completedAt: z.string(),
  parts: z.array(z.object({ name: z.string(), details: z.record(z.string(), z.unknown()), files: z.array(file) })),
});
export type Description = z.infer<typeof description>;

export interface Sealed {
  readonly backup: Description;
  readonly checksum: string;
}

const checksumOf = (backup: unknown): string => hash('sha256', JSON.stringify(backup) ?? '');

export function seal(backup: Description): Sealed & { readonly text: string } {
  const checksum = checksumOf(backup);
  return { backup, checksum, text: `${JSON.stringify({ format: FORMAT, checksum, backup }, undefined, 2)}\n` };
}

const envelope = z.object({ format: z.int(), checksum: z.unknown().optional(), backup: z.unknown().optional() });

export function unseal(text: string): Sealed {
  const { format, checksum, backup } = parseEnvelope(text);
  if (format !== FORMAT) throw new Hopeless(`the backup is in format ${format}, which needs a newer Keelson`);
  if (checksum !== checksumOf(backup))
    throw new Hopeless(`${DESCRIPTION} has been altered: its checksum does not match`);
  const parsed = check(description, backup);
  if (!parsed.ok) throw new Hopeless(`${DESCRIPTION} is not understood: ${summarise(parsed.problems)}`);
  return { backup: parsed.value, checksum };
}

function parseEnvelope(text: string): z.infer<typeof envelope> {
  try {
    return envelope.parse(JSON.parse(text));
  } catch {
    throw new Hopeless(`${DESCRIPTION} is truncated, or is not a backup's description`);
  }
}

export const filesOf = ({ parts }: Description): StoredFile[] => parts.flatMap(({ files }) => files);

export const sumOf = (files: readonly StoredFile[], field: 'size' | 'dataSize'): number =>
  files.reduce((sum, one) => sum + one[field], 0);
