// Moves slots by the servers' own atomic migration: a snapshot, then the writes since, then one switch of owner.
// Whatever interrupts it, the slots stay whole with their old owner.
import { setTimeout as delay } from 'node:timers/promises';
import { type Connection, type Info, parsePairs, ServerError } from '../connection.ts';
import type { Flavour } from '../flavours.ts';
import { countKeys, type End } from './move-keys.ts';
import { awaitCopy, checkRoom, type Receiver } from './receiver.ts';
import type { Method } from './report.ts';
import { type Range, rangesOf, slotsIn } from './slots.ts';

/** An interruption loses at most this much work, and progress shows after each. */
const SLOTS_PER_JOB = 2048;
const POLL_MS = 20;

export function methodOf(flavour: Flavour, info: Info): Method {
  // FalkorDB's module is not told of an atomic migration, and keeps state of its own beside each key.
  if (flavour.name === 'falkordb') return 'keys';
  const valkey = info.get('valkey_version');
  const [major = 0, minor = 0] = (valkey ?? info.get('redis_version') ?? '').split('.').map(Number);
  if (valkey) return major >= 9 ? 'export' : 'keys';
  return major > 8 || (major === 8 && minor >= 4) ? 'import' : 'keys';
}

interface Job {
  readonly id: string;
  readonly way: 'in' | 'out';
  readonly running: boolean;
  readonly failure?: string;
}

export async function readJobs(connection: Connection, method: Method, signal: AbortSignal): Promise<Job[]> {
  if (method === 'keys') return [];
  const question = method === 'export' ? ['GETSLOTMIGRATIONS'] : ['MIGRATION', 'STATUS', 'ALL'];
  const answer = await connection.call<string[][]>(['CLUSTER', ...question], signal);
  return answer.map(parsePairs).map((job) => {
    const state = job.get('state') ?? '';
    const way = job.get('operation')?.toLowerCase() === 'import' ? 'in' : 'out';
    const failed = state === 'failed';
    // Redis tries a failed import again until it is cancelled.
    const ended = failed ? method === 'export' || way === 'out' : /^(success|completed|cancell?ed)$/.test(state);
    const failure = failed ? (job.get('message') ?? job.get('last_error')) : undefined;
    return { id: job.get('name') ?? job.get('id') ?? '', way, running: !ended, failure };
  });
}

/** Returns when the job ends or `until` passes. It then goes on by itself, and shows in the nodes' reports. */
export async function moveAtomically(
  from: End,
  to: Receiver,
  slots: readonly Range[],
  until: number,
  signal: AbortSignal,
) {
  const { method } = from.node.report;
  const jobsOf = async () =>
    (await Promise.all([from, to].map(({ connection }) => readJobs(connection, method, signal)))).flat();
  const earlier = new Set((await jobsOf()).map(({ id }) => id));
  const batch = slotsIn(slots).slice(0, SLOTS_PER_JOB);
  const keys = (await countKeys(from, batch, signal)).reduce((sum, count) => sum + count, 0);
  await Promise.all([checkRoom(from, to, keys, signal), awaitCopy(to, signal)]);
  const bounds = rangesOf(batch).flat();
  await (method === 'export'
    ? from.connection.call(['CLUSTER', 'MIGRATESLOTS', 'SLOTSRANGE', ...bounds, 'NODE', to.node.report.id], signal)
    : to.connection.call(['CLUSTER', 'MIGRATION', 'IMPORT', ...bounds], signal));

  while (performance.now() < until) {
    await delay(POLL_MS);
    const jobs = (await jobsOf()).filter(({ id }) => !earlier.has(id));
    const failure = jobs.find((job) => job.failure)?.failure;
    if (failure) {
      await Promise.all([from, to].map((end) => cancelJobs(end, signal)));
      throw new Error(failure);
    }
    if (!jobs.some(({ running }) => running)) return;
  }
}

export async function cancelJobs({ node, connection }: End, signal: AbortSignal): Promise<void> {
  const order = node.report.method === 'export' ? ['CANCELSLOTMIGRATIONS'] : ['MIGRATION', 'CANCEL', 'ALL'];
  await connection.call(['CLUSTER', ...order], signal).catch((error: unknown) => {
    if (!(error instanceof ServerError && error.message.includes('No migrations ongoing'))) throw error;
  });
}
