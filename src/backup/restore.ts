// Restores one part of a backup: verifies it, and then writes it into empty volumes or a new group.
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { listOf } from '../api/problems.ts';
import { type Directories, Hopeless, type Procedures, type StoredPart } from '../engines/archivist.ts';
import { syncDirectory } from './directory.ts';
import type { Folder } from './folder.ts';
import { DESCRIPTION, sumOf } from './format.ts';
import type { Progress } from './progress.ts';
import type { Restoration } from './task.ts';

/** Says which restore has written to a volume, and whether it finished. */
const MARKER = '.keelson-restore';
const STAGING = '.keelson-staging';

export async function restore(task: Restoration, folder: Folder, procedures: Procedures, progress: Progress) {
  const { into, id } = task;
  const verified = () => verifiedPart(task, folder, progress);
  if ('group' in into && procedures.load) return procedures.load(await verified(), into.group, id);
  const fill = procedures.fill?.bind(procedures);
  if ('group' in into || !fill) throw new Hopeless(`${task.engine} is not restored that way`);
  return fillVolumes(into.directories, id, async () => {
    const part = await verified();
    return (staging) => fill(part, staging);
  });
}

async function verifiedPart({ part: index, checksum, path }: Restoration, folder: Folder, progress: Progress) {
  const sealed = await folder.describe();
  if (!sealed) throw new Hopeless(`the repository has no ${path}/${DESCRIPTION}`);
  if (sealed.checksum !== checksum) throw new Hopeless(`${DESCRIPTION} has been replaced since the backup completed`);
  const part = sealed.backup.parts[index];
  if (!part) throw new Hopeless(`the backup has no part ${index}`);
  const verifying = progress.begin('Verifying', sumOf(part.files, 'size'));
  for (const file of part.files) await folder.verify(file, verifying);

  const writing = progress.begin('Writing', sumOf(part.files, 'dataSize'));
  const files = new Map(part.files.map((file) => [file.name, file]));
  const read: StoredPart['read'] = (name) => {
    const file = files.get(name);
    if (!file) throw new Hopeless(`the backup has no file ${name}`);
    return folder.read(file, writing);
  };
  return { index, details: part.details, files: [...files.keys()], read, patiently: progress.aside.bind(progress) };
}

/** Files get their real names only once all are written, and nothing is removed but what this same restore left unfinished. */
async function fillVolumes(
  directories: Directories,
  id: string,
  prepare: () => Promise<(staging: Directories) => Promise<void>>,
): Promise<void> {
  const [begun, finished] = [`${id} begun`, `${id} finished`];
  const volumes = await Promise.all(
    Object.entries(directories).map(async ([name, root]) => ({
      name,
      root,
      staging: join(root, STAGING),
      marker: await readFile(join(root, MARKER), 'utf8').catch(() => undefined),
      entries: (await readdir(root)).filter((entry) => entry !== 'lost+found' && entry !== MARKER),
    })),
  );
  const mark = (text: string) =>
    Promise.all(volumes.map(({ root }) => writeFile(join(root, MARKER), text, { flush: true })));
  // One is marked as finished only when all are.
  if (volumes.some(({ marker }) => marker === finished) && volumes.every(({ entries }) => entries.length > 0)) return;
  const taken = volumes.find(({ marker, entries }) => marker !== begun && entries.length > 0);
  if (taken)
    throw new Hopeless(
      `the volume "${taken.name}" holds ${listOf(taken.entries, 'and')}; a restore never overwrites data`,
    );

  const fill = await prepare();
  for (const { root, entries } of volumes)
    for (const entry of entries) await rm(join(root, entry), { recursive: true, force: true });
  await mark(begun);
  for (const { staging } of volumes) await mkdir(staging);
  await fill(Object.fromEntries(volumes.map(({ name, staging }) => [name, staging])));
  for (const { root, staging } of volumes) {
    for (const entry of await readdir(staging)) await rename(join(staging, entry), join(root, entry));
    await rm(staging, { recursive: true });
    await syncDirectory(root);
  }
  await mark(finished);
}
