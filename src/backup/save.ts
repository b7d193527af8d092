// Takes a backup: each group's files, and then the description that makes them one.
import { randomBytes } from 'node:crypto';
import { messageOf } from '../api/problems.ts';
import { type Contact, Hopeless, type Procedures } from '../engines/archivist.ts';
import type { Folder } from './folder.ts';
import type { Description, Sealed, StoredFile } from './format.ts';
import type { Progress } from './progress.ts';
import type { Save } from './task.ts';

const GROUPS_AT_ONCE = 4;

export async function save(
  { subject, sources, behind, directories }: Save,
  folder: Folder,
  procedures: Procedures,
  progress: Progress,
): Promise<Sealed> {
  // An earlier Job may have finished without living to say so.
  const earlier = await folder.describe().catch((error: unknown) => {
    if (!(error instanceof Hopeless)) throw error;
  });
  if (earlier && earlier.backup.uid !== subject.uid) throw new Hopeless('its folder already holds another backup');
  if (earlier && !(await folder.whatIsMissing(earlier.backup))) return earlier;
  await folder.remove();

  // A Job on a node that has been cut off can still be writing. No two attempts share a key, so none spoils another.
  const attempt = randomBytes(4).toString('hex');
  const startedAt = new Date().toISOString();
  const meter = progress.begin('Copying');
  const stopping = new AbortController();
  const { signal } = stopping;

  async function savePart(contact: Contact): Promise<Description['parts'][number]> {
    const files: StoredFile[] = [];
    const store = async (name: string, content: AsyncIterable<Uint8Array>) =>
      void files.push(await folder.store(name, `${attempt}/${contact.name}/${name}.zst`, content, meter));
    const details = await procedures.save({ ...contact, directories, behind, store, signal });
    return { name: contact.name, details, files };
  }

  const parts: Description['parts'] = [];
  const queue = sources.entries();
  const work = async () => {
    for (const [index, contact] of queue) {
      if (signal.aborted) return;
      await savePart(contact).then(
        (part) => (parts[index] = part),
        (error: Error) =>
          stopping.abort(Object.assign(error, { message: `${contact.member.name}: ${messageOf(error)}` })),
      );
    }
  };
  try {
    await Promise.all(Array.from({ length: GROUPS_AT_ONCE }, work));
    signal.throwIfAborted();
    procedures.checkWhole?.(parts.map(({ details }) => details));
  } catch (error) {
    await folder.removeBelow(attempt).catch(() => {});
    throw error;
  }
  return folder.complete({ ...subject, startedAt, completedAt: new Date().toISOString(), parts });
}
