// Moves regions off and onto region servers, through the active master.
import { setTimeout as delay } from 'node:timers/promises';
import type { Pod } from '../../api/core.ts';
import { done, type Driver, type Group, type Link, type Move, wait } from '../engine.ts';
import { Client, HBaseError, type ServerName, tolerate } from './client.ts';
import { REGION_SERVER } from './daemons.ts';
import { masterOf } from './masters.ts';
import {
  type Online,
  type Plan,
  planRegions,
  planStop,
  type RegionServerReport,
  viewOfRegionServers,
} from './regions.ts';
import { Settings } from './settings.ts';
import { keepingAddress } from './zookeeper-address.ts';

const NOT_ONLINE = ['ServerNotRunningYetException', 'RegionServerStoppedException', 'RegionServerAbortedException'];
/** Less than a probe has, so that a master that hangs does not make its region servers look silent. */
const ROSTER_DEADLINE_MS = 3000;
/** The balancer may search for half of this. */
const CALL_DEADLINE_MS = 60_000;
/** How long one step waits for the master before the controller gets another look. */
const PATIENCE_MS = 10_000;
const PAUSE_MS = 100;
/** By then the balancer has run by itself. */
const NEW_FOR_MS = 300_000;

const deadline = () => AbortSignal.timeout(CALL_DEADLINE_MS);

export function connectRegionServers(link: Link): Driver<RegionServerReport> {
  const client = new Client(link);
  const settings = new Settings(link.dial, client, REGION_SERVER);
  /** By host. The balancer gets only one turn for a server, as it may have its reasons to leave one empty. */
  const known = new Map<string, { readonly startedAt: number; readonly isNew: boolean }>();

  async function probe(pod: Pod, group: Group, signal: AbortSignal): Promise<RegionServerReport> {
    const server = await client.nameOf(pod, signal).catch(tolerate(...NOT_ONLINE));
    if (!server) return { steady: false, regions: 0 };
    const master = masterOf(group)?.member.pod;
    const said = master && (await client.roster(master, AbortSignal.timeout(ROSTER_DEADLINE_MS)).catch(() => {}));
    const roster = said ? { draining: said.draining, balancerOn: said.balancerOn } : undefined;
    const regions = await client.countRegions(pod, signal);
    const values = await settings.of(pod, server.startedAt, signal);
    const last = known.get(server.host);
    const isNew = last?.startedAt === server.startedAt ? last.isNew : Date.now() - server.startedAt < NEW_FOR_MS;
    return { steady: Boolean(roster && values), server, regions, roster, values, isNew };
  }

  async function drain(master: Pod, servers: readonly Online[]): Promise<void> {
    const names = servers.map(({ server }) => server);
    // The master stops at the first region that is moving already. Once one has gone, the next step asks for the rest.
    const refusal = await client.drain(master, names, deadline()).catch((error: unknown) => {
      if (error instanceof HBaseError) return error;
      throw error;
    });
    const count = async () =>
      (await Promise.all(servers.map(({ pod }) => client.countRegions(pod, deadline())))).reduce((a, b) => a + b);
    const [before, until] = [servers.reduce((sum, { regions }) => sum + regions, 0), performance.now() + PATIENCE_MS];
    const target = refusal ? Math.max(before - 1, 0) : 0;
    let left = await count();
    for (; left > target && performance.now() < until; left = await count()) await delay(PAUSE_MS);
    if (left >= before && (refusal || left > 0)) throw refusal ?? new Error(`${left} of them have not moved yet`);
  }

  /**
   * The balancer declines while a region is stuck. That must not hold up a rollout, which may be the repair.
   * It can also run and give a new server nothing, so it is asked again for a while.
   */
  async function balance(master: Pod, servers: readonly Online[]): Promise<void> {
    const [signal, until] = [deadline(), performance.now() + PATIENCE_MS];
    const isAnyEmpty = async () =>
      (await Promise.all(servers.map(({ pod }) => client.countRegions(pod, signal)))).includes(0);
    try {
      while (!(await client.balance(master, signal)) || (performance.now() < until && (await isAnyEmpty())))
        await delay(5 * PAUSE_MS, undefined, { signal });
    } finally {
      for (const {
        server: { host, startedAt },
      } of servers)
        known.set(host, { startedAt, isNew: false });
    }
  }

  async function undrain(master: Pod, servers: readonly ServerName[]): Promise<void> {
    await Promise.all(servers.map((server) => client.undrain(master, server, deadline())));
    for (const { host, startedAt } of servers) known.set(host, { startedAt, isNew: true });
  }

  function move(group: Group, plan: Plan): Move {
    if (plan.kind === 'done' || plan.kind === 'wait') return plan;
    const master = masterOf(group)?.member.pod;
    if (!master) return wait('Waiting for an active master');
    const step = (reason: string, run: () => Promise<void>): Move => ({
      kind: 'step',
      reason,
      message: plan.message,
      run,
    });
    switch (plan.kind) {
      case 'drain':
        return step('Drain', () => drain(master, plan.servers));
      case 'undrain':
        return step('Undrain', () => undrain(master, plan.servers));
      case 'balance':
        return step('Balance', () => balance(master, plan.servers));
    }
  }

  return {
    probe,
    view: (group, reports) => keepingAddress(group, viewOfRegionServers(group, reports)),
    converge(group, reports) {
      const regions = move(group, planRegions(group, reports));
      if (regions.kind === 'step') return regions;
      const reload = settings.converge(group, reports, (name) => reports.get(name)?.server !== undefined);
      return reload.kind === 'done' ? regions : reload;
    },
    mayStop: (group, reports, member) => move(group, planStop(group, reports, member)),
    handOver: () => done,
    close: () => client.close(),
  };
}
