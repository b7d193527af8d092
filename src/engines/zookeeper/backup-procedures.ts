// Copies a server's newest snapshot and the transactions since, and lays them out for another server to start from.
//
// A snapshot is written while writes go on, and is made exact by replaying the log over it. So the log is listed only
// once the snapshot is known to be whole, and must run from it without a gap.
import { existsSync } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Directories, Hopeless, type Procedures, type Source } from '../archivist.ts';
import { firstBytes, isSealed, wholeTransactions } from './backup-files.ts';

const VERSION = 'version-2';

type Hold = (path: string) => Promise<FileHandle>;

export function proceduresFor(logFolder: string): Procedures {
  const foldersIn = ({ data = '', 'snapshot-log': log }: Directories) => {
    // A server that had no claim for its log at first goes on using the data claim.
    const shared = join(data, logFolder, VERSION);
    return { snapshots: join(data, VERSION), logs: log && !existsSync(shared) ? join(log, VERSION) : shared };
  };
  return {
    async save(source) {
      const { snapshots, logs } = foldersIn(source.directories);
      const opened: FileHandle[] = [];
      // What is open stays readable if the server purges it.
      const hold = async (path: string) => opened[opened.push(await open(path)) - 1] as FileHandle;
      return copy(source, snapshots, logs, hold).finally(() => Promise.all(opened.map((file) => file.close())));
    },
    async fill({ files, read }, directories) {
      const { snapshots, logs } = foldersIn(directories);
      for (const folder of [snapshots, logs]) await mkdir(folder, { recursive: true });
      for (const name of files)
        await writeFile(join(name.startsWith('log.') ? logs : snapshots, name), read(name), { flush: true });
    },
  };
}

async function copy({ store, mark = '0' }: Source, snapshots: string, logs: string, hold: Hold) {
  const snapshot = await newestSnapshot(snapshots, hold);
  const all = await filesNamed(logs, 'log');
  const first = all.findLastIndex(({ zxid }) => zxid <= snapshot.zxid + 1n);
  const needed = await Promise.all(
    all.slice(Math.max(first, 0)).map(async ({ name }) => ({ name, file: await hold(join(logs, name)) })),
  );
  await store(snapshot.name, firstBytes(snapshot.file, snapshot.size));

  let reached = snapshot.zxid;
  const see = (zxid: bigint) => {
    if (zxid <= reached) return;
    const opensEpoch = zxid >> 32n > reached >> 32n && counterOf(zxid) === 1n;
    if (zxid !== reached + 1n && !opensEpoch)
      throw new Error(`its log skips from zxid ${hex(reached)} to ${hex(zxid)}`);
    reached = zxid;
  };
  for (const { name, file } of needed) {
    if (!(await wholeTransactions(file, () => {}).next()).done) await store(name, wholeTransactions(file, see));
  }
  // A new leader shows the zxid before its epoch's first, which no log holds.
  const wanted = BigInt(mark);
  if (reached < wanted && counterOf(wanted) > 0n)
    throw new Error(`its log ends at zxid ${hex(reached)}, and the leader was already at ${hex(wanted)}`);
  return { zxid: hex(reached) };
}

const counterOf = (zxid: bigint): bigint => BigInt.asUintN(32, zxid);
const hex = (zxid: bigint): string => `0x${zxid.toString(16)}`;

/** Oldest first. */
async function filesNamed(folder: string, prefix: string) {
  const pattern = new RegExp(`^${prefix}\\.([0-9a-f]{1,16})(\\.gz|\\.snappy)?$`);
  return (await readdir(folder))
    .flatMap((name) => {
      const [, zxid, compression] = pattern.exec(name) ?? [];
      return zxid ? [{ name, zxid: BigInt(`0x${zxid}`), compression }] : [];
    })
    .toSorted((a, b) => Number(a.zxid - b.zxid));
}

async function newestSnapshot(folder: string, hold: Hold) {
  for (const { name, zxid, compression } of (await filesNamed(folder, 'snapshot')).toReversed()) {
    if (compression)
      throw new Hopeless(`${name} is compressed, and cannot be checked; unset snapshot.compression.method`);
    const file = await hold(join(folder, name));
    const { size } = await file.stat();
    if (await isSealed(file, size)) return { name, zxid, file, size };
  }
  throw new Error('it has no whole snapshot');
}
