// The ways in which a running Cluster of three is harmed. Each returns once the harm is over, which may be before it has healed.
import { setTimeout as delay } from 'node:timers/promises';
import { Claim, Lease, Pod } from '../../src/api/core.ts';
import { ANNOTATION } from '../../src/api/labels.ts';
import { Deployment } from '../../src/cli/install-release.ts';
import { restartPart, runInside } from '../../src/sandbox/inside.ts';
import { editComponent, incarnationsOf, podsOf, untilPhase, waitOn } from '../../test/support/clusters.ts';
import { dropTraffic } from '../../test/support/network.ts';
import { killOperator, untilOperatorReady } from '../../test/support/operator.ts';
import { deletePod } from '../../test/support/pods.ts';
import { requestsFor } from '../../test/support/requests.ts';
import { client, type Located } from '../../test/support/sandbox.ts';
import { eventually } from '../../test/support/wait.ts';
import type { BenchedEngine } from '../engine.ts';
import { evict, untilSettled } from '../settling.ts';

export interface Stage {
  readonly engine: BenchedEngine;
  readonly stepSeconds: number;
  readonly cluster: Located;
  readonly leader: Located;
  /** The pod of the client that talks to the leader alone. */
  readonly loyalist: Located;
  /** How long a freeze or a cut lasts. */
  readonly holdMs: number;
  /** Waits for a seeded while, so that a second fault lands somewhere within an operation. */
  readonly dawdle: () => Promise<void>;
}

export interface Fault {
  readonly title: string;
  /** Whether the leader goes without notice. Only then may an engine that copies late lose a write. */
  readonly isSudden?: boolean;
  strike(stage: Stage): Promise<unknown>;
}

const OPERATOR = { namespace: 'keelson-system', name: 'keelson' };

/** Reaches every process of the pod's first container. Returns the function that sends those another signal. */
async function signal(pod: Located, first: string): Promise<(next: string) => Promise<unknown>> {
  const id = (await client.get(Pod, pod))?.status?.containerStatuses?.[0]?.containerID?.split('://')[1] ?? '';
  const send = (name: string) => runInside(['ctr', '-n', 'k8s.io', 'tasks', 'kill', '--all', '--signal', name, id]);
  await send(first);
  return send;
}

async function kill({ cluster, leader }: Stage): Promise<void> {
  const before = (await incarnationsOf(cluster))[leader.name];
  await signal(leader, 'SIGKILL');
  await waitOn(cluster, 'a restart', async () => (await incarnationsOf(cluster))[leader.name] !== before);
}

async function freeze({ leader, holdMs }: Stage): Promise<void> {
  const send = await signal(leader, 'SIGSTOP');
  await delay(holdMs);
  // A liveness probe may have ended it meanwhile.
  await send('SIGCONT').catch(() => undefined);
}

/** The leader keeps its own client, and the DNS server, which is not behind the forwarding hook. */
async function cutOff({ leader, loyalist, holdMs }: Stage): Promise<void> {
  const [inner, friend] = (await Promise.all([leader, loyalist].map((pod) => client.get(Pod, pod)))).map(
    (pod) => pod?.status?.podIP,
  );
  const heal = await dropTraffic([
    `ip saddr ${inner} ip daddr != ${friend}`,
    `ip daddr ${inner} ip saddr != ${friend}`,
  ]);
  await delay(holdMs).finally(heal);
}

async function loseVolume({ leader }: Stage): Promise<void> {
  const volumes = (await client.get(Pod, leader))?.spec?.volumes ?? [];
  for (const { persistentVolumeClaim: claim } of volumes)
    if (claim) await client.delete(Claim, { ...leader, name: claim.claimName });
  await signal(leader, 'SIGKILL');
  await deletePod(leader, { gracePeriodSeconds: 0 });
}

async function restartApiServer(): Promise<void> {
  await restartPart('kube-apiserver');
  await eventually('the API server', () => client.requestText({ verb: 'get', kind: 'Health', path: '/readyz' }));
}

const restartOperator = () => killOperator().then(untilOperatorReady);
const resize = ({ cluster, engine }: Stage, replicas: number) => editComponent(cluster, { replicas }, engine.component);

const roll = ({ cluster, engine }: Stage) =>
  editComponent(cluster, { annotations: { [ANNOTATION.restart]: new Date().toISOString() } }, engine.component);

/** 3 → 5 → 3, with the fault in each half. */
async function scaleThrough(stage: Stage, fault: () => Promise<unknown>): Promise<void> {
  for (const replicas of [5, 3]) {
    await resize(stage, replicas);
    await stage.dawdle().then(fault);
    await untilSettled(stage, stage.cluster, replicas);
  }
}

async function switchOver(stage: Stage, fault?: () => Promise<unknown>): Promise<void> {
  const { cluster, engine, leader } = stage;
  const requests = requestsFor(client, cluster);
  const switchover = [{ componentName: engine.component, instanceName: leader.name }];
  const request = await requests.make({ type: 'Switchover', switchover });
  await fault?.();
  await requests.endsAs(request, 'Succeed');
}

async function expectNoRestart({ cluster }: Stage, work: () => Promise<unknown>): Promise<void> {
  const before = await incarnationsOf(cluster);
  await work();
  await untilPhase(cluster);
  const after = await incarnationsOf(cluster);
  const restarted = Object.keys(before).filter((name) => after[name] !== before[name]);
  if (restarted.length > 0) throw new Error(`${restarted.join(', ')} restarted`);
}

/** The holder last saw a scale-in. By the time it wakes, its successor has brought those members back. */
async function pauseLeaseHolder(stage: Stage): Promise<void> {
  const { cluster, engine } = stage;
  const holderOf = async () => (await client.get(Lease, OPERATOR))?.spec?.holderIdentity ?? '';
  await client.patch(Deployment, OPERATOR, { spec: { replicas: 2 } });
  try {
    await resize(stage, 5).then(() => untilSettled(stage, cluster, 5));
    const former = await holderOf();
    await resize(stage, 3);
    const send = await signal({ ...OPERATOR, name: former }, 'SIGSTOP');
    await eventually('another holder', async () => (await holderOf()) !== former);
    await resize(stage, 5).then(() => untilSettled(stage, cluster, 5));
    await expectNoRestart(stage, () => send('SIGCONT').then(() => delay(5000)));
    if ((await podsOf(cluster, engine.component)).some(({ metadata }) => metadata.deletionTimestamp))
      throw new Error('the former holder deleted a pod');
    await resize(stage, 3);
  } finally {
    await client.patch(Deployment, OPERATOR, { spec: { replicas: 1 } });
  }
}

export const FAULTS: Readonly<Record<string, Fault>> = {
  kill: { title: 'Leader killed', isSudden: true, strike: kill },
  freeze: { title: 'Leader frozen', isSudden: true, strike: freeze },
  cut: { title: 'Leader cut off, with a client', isSudden: true, strike: cutOff },
  volume: { title: 'Leader and its volume lost', isSudden: true, strike: loseVolume },
  evict: { title: 'Leader evicted', strike: ({ cluster, leader }) => evict(cluster, leader) },
  switchover: { title: 'Switchover', strike: (stage) => switchOver(stage) },
  'roll-kill': {
    title: 'Leader killed during a rolling restart',
    isSudden: true,
    strike: (stage) =>
      roll(stage)
        .then(stage.dawdle)
        .then(() => kill(stage)),
  },
  'scale-operator': {
    title: 'Operator killed during 3 → 5 → 3',
    strike: (stage) => scaleThrough(stage, restartOperator),
  },
  'switchover-operator': {
    title: 'Operator killed during a switchover',
    strike: (stage) => switchOver(stage, restartOperator),
  },
  'roll-api': {
    title: 'API server killed during a rolling restart',
    strike: (stage) => roll(stage).then(stage.dawdle).then(restartApiServer),
  },
  lease: { title: 'Lease holder paused during a scale-in', strike: pauseLeaseHolder },
};
