// Follows HBase's own election of the active master, and has that master step down when it must.
import { setTimeout as delay } from 'node:timers/promises';
import type { Pod } from '../../api/core.ts';
import { isReady } from '../../api/pod-state.ts';
import { done, type Driver, type Group, type Link, type Member, type Move, type Reports, wait } from '../engine.ts';
import { Client, tolerate } from './client.ts';
import { MASTER } from './daemons.ts';
import { activeOf, type MasterReport, planHandOver, viewOfMasters } from './masters.ts';
import { Settings } from './settings.ts';
import { followAddress, keepingAddress } from './zookeeper-address.ts';

const STEP_DEADLINE_MS = 30_000;
/** For a master that starts again inside a container that is still ready. */
const STARTING_PAUSE_MS = 1000;
const NOT_ACTIVE = ['ServerNotRunningYetException', 'PleaseHoldException', 'MasterStoppedException'];
const NO_ACTIVE_MASTER =
  'Waiting for an active master. One needs ZooKeeper, the file system of hbase.rootdir and a region server to start';

export function connectMasters({ dial, changed }: Link): Driver<MasterReport> {
  /** By pod name. A master does not tell when it started, so each dropped connection counts as a new life. */
  const lives = new Map<string, number>();
  const active = new Set<string>();
  const client = new Client({
    dial,
    changed(name) {
      lives.set(name, (lives.get(name) ?? 0) + 1);
      changed(name);
    },
  });
  const settings = new Settings(dial, client, MASTER);

  async function ask(pod: Pod, { members }: Group, signal: AbortSignal): Promise<Omit<MasterReport, 'steady'>> {
    const roster = await client.roster(pod, signal).catch(tolerate(...NOT_ACTIVE));
    if (roster) return { role: 'active', live: roster.live.map(({ host }) => host).toSorted() };
    // Early in its start a master fails on this question, with a stack trace in its log each time.
    if (!isReady(pod)) return {};
    const follows = await client.activeMaster(pod, signal).then(
      (server) => server?.host,
      (error: unknown) => delay(STARTING_PAUSE_MS, tolerate('IOException', ...NOT_ACTIVE)(error), { signal }),
    );
    const own = members.find(({ name }) => name === pod.metadata.name)?.host;
    return follows && follows !== own ? { role: 'standby', follows } : {};
  }

  async function probe(pod: Pod, group: Group, signal: AbortSignal): Promise<MasterReport> {
    const { name } = pod.metadata;
    let report: Awaited<ReturnType<typeof ask>> | undefined;
    try {
      report = await ask(pod, group, signal);
    } finally {
      // A standby gives no sign when it takes over, so the news of the active master is its news too.
      if (report?.role === 'active') active.add(name);
      else if (active.delete(name)) for (const other of group.members) if (other.name !== name) changed(other.name);
    }
    const values = report.role && (await settings.of(pod, lives.get(name), signal));
    const leader = report.role === 'active' ? name : group.members.find(({ host }) => host === report.follows)?.name;
    return { ...report, values, steady: values !== undefined && active.has(leader ?? '') };
  }

  /** A standby is out of the race only once it has ended, which closes its port. */
  async function stop(pod: Pod, signal: AbortSignal): Promise<void> {
    const life = lives.get(pod.metadata.name);
    await client.stopMaster(pod, signal).catch((error: unknown) => {
      if (lives.get(pod.metadata.name) === life) throw error;
    });
    while (lives.get(pod.metadata.name) === life) await delay(20, undefined, { signal });
  }

  function handOver(group: Group, reports: Reports<MasterReport>, candidate?: Member): Move {
    const plan = planHandOver(group, reports, candidate);
    if (plan.kind !== 'stop') return plan;
    const pods = plan.masters.flatMap(({ pod }) => pod ?? []);
    return {
      kind: 'step',
      reason: 'Switchover',
      message: plan.message,
      async run() {
        const signal = AbortSignal.timeout(STEP_DEADLINE_MS);
        await Promise.all(pods.slice(0, -1).map((pod) => stop(pod, signal)));
        await Promise.all(pods.slice(-1).map((pod) => stop(pod, signal)));
      },
    };
  }

  return {
    probe,
    view: (group, reports) => keepingAddress(group, viewOfMasters(group, reports)),
    furnish: followAddress,
    converge(group, reports) {
      const leader = activeOf(group, reports);
      if (!leader) return wait(NO_ACTIVE_MASTER);
      if (leader.fate === 'leave') return handOver(group, reports);
      return settings.converge(group, reports, (name) => reports.get(name)?.role !== undefined);
    },
    mayStop: () => done,
    handOver,
    close: () => client.close(),
  };
}
