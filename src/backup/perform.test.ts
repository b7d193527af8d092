import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { beforeEach, expect, test } from 'vitest';
import type { Contact, Procedures } from '../engines/archivist.ts';
import { directoryShelf } from './directory.ts';
import { Folder } from './folder.ts';
import { type Sealed, type Subject, unseal } from './format.ts';
import { perform } from './perform.ts';
import { Progress } from './progress.ts';
import { restore } from './restore.ts';
import { save } from './save.ts';
import type { Line } from './task.ts';

const DATA = randomBytes(700_000);
const contents = {
  cluster: 'db',
  clusterUID: 'c',
  component: 'db',
  engine: 'plain',
  serviceVersion: '1',
  consistency: '',
};
const subject: Subject = {
  name: 'nightly',
  namespace: 'shop',
  uid: 'b',
  method: 'datafile',
  contents,
  clusterSpec: {},
};
const sources = ['one', 'two'].map((name) => ({ name, member: { name: `${name}-0` } }) as Contact);

const copying: Procedures = {
  save: ({ store }) => store('data', Readable.from([DATA])).then(() => ({})),
  fill: ({ read }, { data = '' }) => writeFile(join(data, 'data'), read('data')),
};

let [root, volume] = ['', ''];
beforeEach(async () => {
  const scratch = await mkdtemp(join(tmpdir(), 'keelson-backup-'));
  [root, volume] = [join(scratch, 'repository'), join(scratch, 'volume')];
  await mkdir(volume);
  return () => rm(scratch, { recursive: true });
});

const folder = () => new Folder(directoryShelf(root), 'nightly');
const stored = async () => [...(await directoryShelf(root).list('')).keys()];

const take = (procedures = copying, uid = subject.uid) =>
  save(
    { kind: 'save', path: '', subject: { ...subject, uid }, sources, behind: [], directories: {} },
    folder(),
    procedures,
    new Progress(),
  );

const fill = ({ checksum }: Sealed, procedures = copying, id = 'new') =>
  restore(
    { kind: 'restore', path: '', checksum, engine: '', id, part: 1, into: { directories: { data: volume } } },
    folder(),
    procedures,
    new Progress(),
  );

test('a backup of which one part fails stores nothing, and names the member', async () => {
  async function* broken() {
    yield DATA;
    throw new Error('the connection dropped');
  }
  const failing: Procedures = {
    save: (source) => (source.name === 'two' ? source.store('data', broken()).then(() => ({})) : copying.save(source)),
  };
  await expect(take(failing)).rejects.toThrow('two-0: the connection dropped');
  expect(await stored()).toEqual([]);
});

test('a backup is not complete if the repository has lost a file', async () => {
  const losing: Procedures = {
    save: (source) =>
      copying
        .save(source)
        .finally(async () =>
          directoryShelf(root).remove((await stored()).find((key) => key.includes(source.name)) ?? 'none'),
        ),
  };
  await expect(take(losing)).rejects.toThrow(/has lost what was just written: .* is missing/);
  expect(await folder().describe()).toBeUndefined();
});

test("a Job finds the work of one that did not live to report it, and leaves another Backup's alone", async () => {
  const { checksum } = await take();
  expect((await take()).checksum).toBe(checksum);
  await expect(take(copying, 'other')).rejects.toThrow('already holds another backup');
});

test('a restore starts again after an interruption, and changes nothing once it has finished', async () => {
  const sealed = await take();
  const dying: Procedures = {
    ...copying,
    fill: (_, { data = '' }) => writeFile(join(data, 'half'), '').then(() => Promise.reject(new Error('killed'))),
  };
  await expect(fill(sealed, dying)).rejects.toThrow('killed');
  await fill(sealed);
  expect(await readdir(volume)).toEqual(['.keelson-restore', 'data']);
  expect(DATA.equals(await readFile(join(volume, 'data')))).toBe(true);

  await writeFile(join(volume, 'data'), 'written since');
  await fill(sealed);
  await expect(fill(sealed, copying, 'another')).rejects.toThrow('holds data; a restore never overwrites data');
  expect(await readFile(join(volume, 'data'), 'utf8')).toBe('written since');
});

test.each([
  ['truncated', (bytes: Buffer) => bytes.subarray(0, -1)],
  ['altered', (bytes: Buffer) => bytes.fill(0, 9000, 9016)],
])('nothing is written from a file that has been %s', async (word, damage) => {
  const sealed = await take();
  const path = join(root, 'nightly', sealed.backup.parts[1]?.files[0]?.key ?? '');
  await writeFile(path, damage(await readFile(path)));
  await expect(fill(sealed)).rejects.toThrow(`two/data.zst has been ${word}`);
  expect(await readdir(volume)).toEqual([]);
});

test('a description that is damaged, replaced or of a later format is refused', async () => {
  const sealed = await take();
  const text = await readFile(join(root, 'nightly/backup.json'), 'utf8');
  expect(() => unseal(text.slice(0, -9))).toThrow('is truncated');
  expect(() => unseal(text.replace('shop', 'shed'))).toThrow('has been altered');
  expect(() => unseal(text.replace('"format": 1', '"format": 2'))).toThrow('needs a newer Keelson');
  await expect(fill({ ...sealed, checksum: 'earlier' })).rejects.toThrow('has been replaced');
});

test('a listing names a damaged backup, and leaves out an unfinished one', async () => {
  await take();
  await directoryShelf(root).write('damaged/backup.json', [Buffer.from('{')]);
  await directoryShelf(root).write('unfinished/a/one/data.zst', [DATA]);
  const lines: Line[] = [];
  await perform({ kind: 'list', path: '', shelf: { kind: 'directory', root } }, new Progress(), (line) =>
    lines.push(line),
  );
  expect(lines).toMatchObject([
    { unreadable: { path: '/damaged' } },
    { found: { path: '/nightly', dataSize: 2 * DATA.length } },
  ]);
});
