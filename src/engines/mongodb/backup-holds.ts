// What has to be kept still while a backup is read. Each hold is renewed in small steps, so a killed Job leaves little.
import { setTimeout as delay } from 'node:timers/promises';
import type { Contact } from '../archivist.ts';
import { BALANCER_PAUSE, BOOKKEEPING } from './access.ts';
import { Session } from './backup-session.ts';
import { MAJORITY, tolerate } from './connection.ts';

const RENEW_MS = 4000;
const PAUSE_MS = 20_000;
export const WINDOW = 'minSnapshotHistoryWindowInSeconds';
const WINDOW_MARGIN_SECONDS = 60;

export interface Hold {
  renew(): Promise<unknown>;
  release(): Promise<void>;
}

/** Runs `work` under a hold that is already in force, and fails if that cannot be renewed. */
export async function holding<T>(hold: Hold, work: () => Promise<T>): Promise<T> {
  const ended = new AbortController();
  const renewing = (async () => {
    while (await delay(RENEW_MS, true, ended).catch(() => false)) await hold.renew();
  })();
  try {
    return await Promise.race([work(), renewing as Promise<never>]);
  } finally {
    ended.abort();
    await renewing.then(() => hold.release()).catch(() => {});
  }
}

/**
 * Stops the balancer, after noting until when. The operator starts it again once that time has passed, so it makes no
 * difference how the Job ends, or how many run at once. A balancer that a person had stopped gets no note.
 */
export async function pauseBalancer(router: Contact, signal: AbortSignal): Promise<Hold> {
  const session = await Session.open(router, router.member, signal);
  async function renew(): Promise<boolean> {
    const { mode, inBalancerRound } = await session.run<{ mode: string; inBalancerRound: boolean }>({
      balancerStatus: 1,
    });
    const u = [{ $set: { until: { $add: ['$$NOW', PAUSE_MS] } } }];
    await session.run({
      update: BOOKKEEPING,
      updates: [{ q: BALANCER_PAUSE, u, upsert: mode !== 'off' }],
      ...MAJORITY,
    });
    if (mode === 'off') return !inBalancerRound;
    // It takes effect at once, and then waits for the move that is under way, which can outlast the note.
    await session.run({ balancerStop: 1, maxTimeMS: RENEW_MS }).catch(tolerate('MaxTimeMSExpired'));
    return false;
  }
  while (!(await renew())) await delay(100);
  return { renew, release: async () => session.close() };
}

/** A server forgets the past after five minutes. For a backup that takes longer, that time is stretched as it goes. */
export async function keepHistory(groups: readonly Contact[], signal: AbortSignal): Promise<Hold> {
  const began = performance.now();
  const servers = groups.flatMap((group) => group.serving.map((endpoint) => ({ group, endpoint })));
  const usual = new Map<string, number>();
  // A server that cannot be asked is not being read either, or else the read fails by itself.
  const onEach = (act: (session: Session, name: string) => Promise<unknown>) =>
    Promise.allSettled(
      servers.map(async ({ group, endpoint }) => {
        const session = await Session.open(group, endpoint, signal);
        await act(session, endpoint.name).finally(() => session.close());
      }),
    );

  let coveredSeconds = 0;
  async function renew(): Promise<void> {
    const needed = Math.ceil((performance.now() - began) / 1000) + WINDOW_MARGIN_SECONDS;
    if (needed <= coveredSeconds) return;
    coveredSeconds = needed + WINDOW_MARGIN_SECONDS / 2;
    await onEach(async (session, name) => {
      const { [WINDOW]: present } = await session.run<{ [WINDOW]: number }>({ getParameter: 1, [WINDOW]: 1 });
      if (present >= coveredSeconds) return;
      usual.getOrInsert(name, present);
      await session.run({ setParameter: 1, [WINDOW]: coveredSeconds });
    });
  }
  await renew();
  return {
    renew,
    async release() {
      if (usual.size > 0)
        await onEach(
          async (session, name) => usual.has(name) && session.run({ setParameter: 1, [WINDOW]: usual.get(name) }),
        );
    },
  };
}
