// Does one task in a repository.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../api/problems.ts';
import { Hopeless, type Procedures } from '../engines/archivist.ts';
import { Folder } from './folder.ts';
import { DESCRIPTION, filesOf, type Sealed, sumOf } from './format.ts';
import type { Progress } from './progress.ts';
import { restore } from './restore.ts';
import { save } from './save.ts';
import { keyIn, openShelf, type Shelf } from './shelf.ts';
import type { Line, Summary, Task } from './task.ts';

export async function perform(task: Task, progress: Progress, print: (line: Line) => void): Promise<Summary | void> {
  const shelf = await openShelf(task.shelf);
  const { path } = task;
  switch (task.kind) {
    case 'save': {
      const procedures = await proceduresOf(task.subject.contents.engine);
      return summaryOf(path, await save(task, new Folder(shelf, path), procedures, progress));
    }
    case 'restore':
      return restore(task, new Folder(shelf, path), await proceduresOf(task.engine), progress);
    case 'describe': {
      const sealed = await wholeBackup(shelf, path);
      print({ clusterSpec: sealed.backup.clusterSpec });
      return summaryOf(path, sealed);
    }
    case 'list':
      return list(shelf, keyIn(path), progress, print);
    case 'remove':
      return new Folder(shelf, path).remove();
    case 'check':
      return check(shelf, keyIn(path, `keelson-check-${randomUUID()}`));
  }
}

async function proceduresOf(name: string): Promise<Procedures> {
  const { ENGINES } = await import('../engines/engines.ts');
  const archivist = ENGINES.find((engine) => engine.name === name)?.archivist;
  if (!archivist) throw new Hopeless(`this Keelson has no backups for the engine ${name}`);
  return archivist.procedures();
}

function summaryOf(path: string, { backup, checksum }: Sealed): Summary {
  const { parts: _, clusterSpec: __, ...rest } = backup;
  return {
    ...rest,
    path,
    checksum,
    size: sumOf(filesOf(backup), 'size'),
    dataSize: sumOf(filesOf(backup), 'dataSize'),
  };
}

async function wholeBackup(shelf: Shelf, path: string): Promise<Sealed> {
  const folder = new Folder(shelf, path);
  const sealed = await folder.describe();
  if (!sealed) throw new Hopeless(`the repository has no ${keyIn(path, DESCRIPTION)}`);
  const fault = await folder.whatIsMissing(sealed.backup);
  if (fault) throw new Hopeless(`the backup is damaged: ${fault}`);
  return sealed;
}

async function list(shelf: Shelf, prefix: string, progress: Progress, print: (line: Line) => void): Promise<void> {
  const meter = progress.begin('Listing');
  for (const [key, size] of await shelf.list(prefix)) {
    if (posix.basename(key) !== DESCRIPTION) continue;
    const path = `/${posix.dirname(key)}`;
    await wholeBackup(shelf, path).then(
      (sealed) => print({ found: summaryOf(path, sealed) }),
      (error: unknown) => print({ unreadable: { path, error: messageOf(error) } }),
    );
    meter(size);
  }
}

/** Does all that a backup will, to one small file. */
async function check(shelf: Shelf, folder: string): Promise<void> {
  const key = keyIn(folder, 'probe');
  // Some stores make a bucket for a write, which would hide a mistyped name.
  await shelf.list(folder);
  await shelf.write(key, [Buffer.from(key)]);
  const [content, listed] = [await shelf.read(key), await shelf.list(folder)];
  const isKept = content && (await text(content)) === key && listed.has(key);
  await shelf.remove(folder);
  if (!isKept) throw new Error('the store did not give back a file that was just written');
}
