// The ways in which a running Cluster is harmed. Each returns once the harm is over, which may be before it has healed.
import { setTimeout as delay } from 'node:timers/promises';
import type { ComponentSpec } from '../../src/api/cluster.ts';
import { Claim, Lease, Pod } from '../../src/api/core.ts';
import { Component } from '../../src/api/kinds.ts';
import { ANNOTATION } from '../../src/api/labels.ts';
import { Deployment } from '../../src/cli/install-release.ts';
import { restartPart, runInside } from '../../src/sandbox/inside.ts';
import { editCluster, incarnationsOf, podsOf, untilPhase } from '../../test/support/clusters.ts';
import { dropTraffic } from '../../test/support/network.ts';
import { untilOperatorReady } from '../../test/support/operator.ts';
import { deletePod, incarnationOf } from '../../test/support/pods.ts';
import { requestsFor } from '../../test/support/requests.ts';
import { client, type Located } from '../../test/support/sandbox.ts';
import { eventually } from '../../test/support/wait.ts';
import { evict } from '../settling.ts';
import type { Scene } from './subject.ts';

interface Stage extends Scene {
  readonly cluster: Located;
  /** The victim's component or sharding. */
  readonly component: string;
  /** How long a freeze or a cut lasts. */
  readonly holdMs: number;
  /** Waits for a seeded while, so that a second fault lands somewhere within an operation. */
  readonly dawdle: () => Promise<void>;
  readonly untilWhole: (members?: number) => Promise<unknown>;
}

export interface Fault {
  /** `$victim` stands for the kind of server that is harmed. */
  readonly title: string;
  /** Whether the victim goes without notice. Only then may an engine that copies late lose a write. */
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

/** Returns once its container has restarted. `atOnce` runs as soon as it is dead. */
async function kill(pod: Located, atOnce?: () => Promise<void>): Promise<void> {
  const incarnation = () => client.get(Pod, pod).then((found) => found && incarnationOf(found));
  const before = await incarnation();
  await signal(pod, 'SIGKILL');
  await atOnce?.();
  await eventually(`${pod.name} to restart`, async () => (await incarnation()) !== before);
}

async function freeze({ victim, holdMs }: Stage): Promise<void> {
  const send = await signal(victim, 'SIGSTOP');
  await delay(holdMs);
  // A liveness probe may have ended it meanwhile.
  await send('SIGCONT').catch(() => undefined);
}

/** The victim keeps its own client, and the DNS server, which is not behind the forwarding hook. */
async function cutOff({ victim, loyalist, holdMs }: Stage): Promise<void> {
  const addressOf = async (pod: Located) => (await client.get(Pod, pod))?.status?.podIP;
  const [inner, friend] = await Promise.all([victim, loyalist?.pod ?? victim].map(addressOf));
  const heal = await dropTraffic([
    `ip saddr ${inner} ip daddr != ${friend}`,
    `ip daddr ${inner} ip saddr != ${friend}`,
  ]);
  await delay(holdMs).finally(heal);
}

async function loseVolume({ victim }: Stage): Promise<void> {
  const volumes = (await client.get(Pod, victim))?.spec?.volumes ?? [];
  for (const { persistentVolumeClaim: claim } of volumes)
    if (claim) await client.delete(Claim, { ...victim, name: claim.claimName });
  await signal(victim, 'SIGKILL');
  await deletePod(victim, { gracePeriodSeconds: 0 });
}

async function restartApiServer(): Promise<void> {
  await restartPart('kube-apiserver');
  await eventually('the API server', () => client.requestText({ verb: 'get', kind: 'Health', path: '/readyz' }));
}

/** For `kill`. Deleting this pod would let the operator finish the step that is under way. */
const operatorPod = async (): Promise<Located> => ({ ...OPERATOR, name: (await untilOperatorReady()).metadata.name });

const edit = ({ cluster, component }: Stage, fields: Partial<ComponentSpec>) =>
  editCluster(cluster, ({ componentSpecs = [], shardings = [] }) => {
    for (const spec of componentSpecs) if (spec.name === component) Object.assign(spec, fields);
    for (const { name, template } of shardings) if (name === component) Object.assign(template, fields);
  });
const resize = (stage: Stage, replicas: number) => edit(stage, { replicas });
const roll = (stage: Stage) => edit(stage, { annotations: { [ANNOTATION.restart]: new Date().toISOString() } });

/** 3 → 5 → 3, with the fault in each half. */
async function scaleThrough(stage: Stage, fault: () => Promise<unknown>): Promise<void> {
  for (const replicas of [5, 3]) {
    await resize(stage, replicas);
    await stage.dawdle().then(fault);
    await stage.untilWhole(replicas);
  }
}

/** `doomed` is killed once the request is made. A trial in which that came too late would show nothing, so it fails. */
async function switchOver(stage: Stage, doomed?: Located): Promise<void> {
  const { cluster, component, victim } = stage;
  const requests = requestsFor(client, cluster);
  const switchover = [{ componentName: component, instanceName: victim.name }];
  const request = await requests.make({ type: 'Switchover', switchover });
  const expectUnfinished = async () => {
    if ((await requests.statusOf(request))?.completionTimestamp) throw new Error(`${request} ended before the fault`);
  };
  if (doomed) await kill(doomed, expectUnfinished);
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
  const { cluster, component } = stage;
  const holderOf = async () => (await client.get(Lease, OPERATOR))?.spec?.holderIdentity ?? '';
  await client.patch(Deployment, OPERATOR, { spec: { replicas: 2 } });
  try {
    await resize(stage, 5).then(() => stage.untilWhole(5));
    const former = await holderOf();
    await resize(stage, 3);
    const send = await signal({ ...OPERATOR, name: former }, 'SIGSTOP');
    await eventually('another holder', async () => (await holderOf()) !== former);
    await resize(stage, 5).then(() => stage.untilWhole(5));
    await expectNoRestart(stage, () => send('SIGCONT').then(() => delay(5000)));
    if ((await podsOf(cluster, component)).some(({ metadata }) => metadata.deletionTimestamp))
      throw new Error('the former holder deleted a pod');
    await resize(stage, 3);
  } finally {
    await client.patch(Deployment, OPERATOR, { spec: { replicas: 1 } });
  }
}

/** A trial in which the shard had gone before the fault landed would show nothing, so it fails. */
async function killInMidDrain({ removeShard }: Stage, pod: Located): Promise<void> {
  if (!removeShard) throw new Error('this Cluster has no shard to spare');
  const shard = await removeShard();
  await kill(pod, async () => {
    const found = await client.get(Component, shard);
    if (!found || found.metadata.deletionTimestamp) throw new Error(`${shard.name} was drained before the fault`);
  });
}

const faults = {
  kill: { title: '$victim killed', isSudden: true, strike: ({ victim }) => kill(victim) },
  freeze: { title: '$victim frozen', isSudden: true, strike: freeze },
  cut: { title: '$victim cut off', isSudden: true, strike: cutOff },
  volume: { title: '$victim and its volume lost', isSudden: true, strike: loseVolume },
  evict: { title: '$victim evicted', strike: ({ cluster, victim }) => evict(cluster, victim) },
  switchover: { title: 'Switchover', strike: (stage) => switchOver(stage) },
  'roll-kill': {
    title: '$victim killed during a rolling restart',
    isSudden: true,
    strike: (stage) =>
      roll(stage)
        .then(stage.dawdle)
        .then(() => kill(stage.victim)),
  },
  'scale-operator': {
    title: 'Operator killed during 3 → 5 → 3',
    strike: (stage) => scaleThrough(stage, async () => kill(await operatorPod())),
  },
  'switchover-operator': {
    title: 'Operator killed during a switchover',
    strike: async (stage) => switchOver(stage, await operatorPod()),
  },
  'roll-api': {
    title: 'API server killed during a rolling restart',
    strike: (stage) => roll(stage).then(stage.dawdle).then(restartApiServer),
  },
  lease: { title: 'Lease holder paused during a scale-in', strike: pauseLeaseHolder },
  'drain-kill': {
    title: '$victim killed while a shard is drained',
    isSudden: true,
    strike: (stage) => killInMidDrain(stage, stage.victim),
  },
  'drain-operator': {
    title: 'Operator killed while a shard is drained',
    strike: async (stage) => killInMidDrain(stage, await operatorPod()),
  },
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof faults;
export const FAULTS: Readonly<Record<FaultName, Fault>> = faults;

/** What applies to the leader of any group, be it a shard or not. */
export const LEADER_FAULTS: readonly FaultName[] = [
  'kill',
  'freeze',
  'cut',
  'volume',
  'evict',
  'switchover',
  'roll-kill',
  'switchover-operator',
  'roll-api',
];
