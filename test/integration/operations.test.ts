// The OpsRequest controller against a real API server, with simulated pods that are ready at once.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Claim, Pod, Service, StorageClass } from '../../src/api/core.ts';
import { Cluster, Component, OpsRequest } from '../../src/api/kinds.ts';
import { ANNOTATION, LABEL } from '../../src/api/labels.ts';
import { requestsFor } from '../support/requests.ts';
import { shardedCluster, startSimulation } from '../support/simulation.ts';

const namespace = 'default';
let simulation;
let client;
beforeAll(async () => {
  simulation = await startSimulation();
  client = simulation.client;
});
afterAll(() => simulation?.stop());

async function running(manifest) {
  const { metadata } = await client.create(Cluster, manifest);
  const get = () => client.get(Cluster, metadata);
  await expect.poll(async () => (await get()).status?.phase).toBe('Running');
  const list = (kind) => client.list(kind, { labelSelector: `${LABEL.cluster}=${metadata.name}` });
  return { ...requestsFor(client, metadata), get, list, uid: metadata.uid };
}

const plainCluster = (name, fields = {}) => ({
  apiVersion: Cluster.apiVersion,
  kind: Cluster.kind,
  metadata: { name, namespace },
  spec: {
    terminationPolicy: 'Delete',
    componentSpecs: [{ name: 'main', componentDef: 'simulated', replicas: 2, ...fields }],
  },
});
/** Its pods change only when they are deleted, so a restart lasts for as long as a test needs. */
const heldBack = { instanceUpdateStrategy: { type: 'OnDelete' } };
const restart = (componentName = 'main') => ({ type: 'Restart', restart: [{ componentName }] });
const scale = (entry) => ({ type: 'HorizontalScaling', horizontalScaling: [{ componentName: 'main', ...entry }] });
const addOne = scale({ scaleOut: { replicaChanges: 1 } });

test('what a request asks for cannot be changed, and a cancellation cannot be taken back', async () => {
  const cluster = await running(plainCluster('fixed'));
  const ref = { namespace, name: await cluster.make({ ...addOne, cancel: true }) };
  const change = (spec) => client.patch(OpsRequest, ref, { spec });
  await expect(change(scale({ scaleOut: { replicaChanges: 2 } }))).rejects.toThrow(
    'horizontalScaling cannot be changed',
  );
  await expect(change({ force: true })).rejects.toThrow('force cannot be changed');
  await expect(change({ cancel: null })).rejects.toThrow('cancel cannot be taken back');
  expect((await change({ timeoutSeconds: 5 })).spec.timeoutSeconds).toBe(5);
});

test('a request belongs to its Cluster, and is deleted after its time to live', async () => {
  const cluster = await running(plainCluster('owner'));
  await cluster.run(addOne);
  const [{ metadata }] = await cluster.list(OpsRequest);
  expect(metadata.ownerReferences).toMatchObject([{ kind: 'Cluster', uid: cluster.uid }]);
  await client.patch(OpsRequest, metadata, { spec: { ttlSecondsAfterSucceed: 2 } });
  await expect.poll(() => cluster.list(OpsRequest)).toEqual([]);
});

test('a request that others depend on is deleted once they have started', async () => {
  const cluster = await running(plainCluster('needed', heldBack));
  const stuck = await cluster.make(restart());
  const annotations = { [ANNOTATION.dependsOn]: 'brief' };
  const dependent = await cluster.make({ ...addOne, preConditionDeadlineSeconds: 60 }, { annotations });
  const brief = await cluster.make({ ...addOne, force: true, ttlSecondsAfterSucceed: 1 }, { name: 'brief' });
  await cluster.says(dependent, /Queued behind/);
  await cluster.remove(stuck);
  await cluster.endsAs(dependent, 'Succeed');
  await expect.poll(() => cluster.statusOf(brief)).toBeUndefined();
});

test('a Start that comes right after a Stop leaves every member running', async () => {
  const cluster = await running(plainCluster('restarted'));
  await cluster.make({ type: 'Stop' });
  await cluster.run({ type: 'Start' });
  expect(await cluster.list(Pod)).toHaveLength(2);
  expect((await cluster.get()).spec.componentSpecs[0].stop).toBeUndefined();
});

test('a request for a Cluster that does not exist fails, unless it may wait for one', async () => {
  const requests = requestsFor(client, { namespace, name: 'late' });
  const patient = await requests.make({ ...addOne, preConditionDeadlineSeconds: 60 });
  expect((await requests.run(addOne, 'Failed')).message).toContain('there is no Cluster "late"');
  await client.create(Cluster, plainCluster('late'));
  await requests.endsAs(patient, 'Succeed');
});

test('each of many queued requests takes effect once and in order, though the operator is killed among them', async () => {
  const cluster = await running(plainCluster('many'));
  const names = [];
  for (let count = 0; count < 12; count++) names.push(await cluster.make(addOne));
  for (const name of [names[1], names[5]]) {
    await cluster.endsAs(name, 'Succeed');
    await simulation.restartOperator();
  }
  const statuses = await Promise.all(names.map((name) => cluster.endsAs(name, 'Succeed')));
  expect(statuses.map(({ edits }) => edits[0].to)).toEqual(names.map((_, index) => index + 3));
  expect(await cluster.list(Pod)).toHaveLength(14);
});

test('deleting a request that is stuck needs no finalizer stripped, and frees the queue', async () => {
  const cluster = await running(plainCluster('stuck', heldBack));
  const [stuck, next] = [await cluster.make(restart()), await cluster.make(addOne)];
  await cluster.says(stuck, /instanceUpdateStrategy holds back/);
  await cluster.says(next, /Queued behind/);
  await cluster.remove(stuck);
  expect(await cluster.statusOf(stuck)).toBeUndefined();
  await cluster.endsAs(next, 'Succeed');
});

test('the deadline of a request outlives the operator that started it', async () => {
  const cluster = await running(plainCluster('orphan', heldBack));
  const [orphan, next] = [await cluster.make({ ...restart(), timeoutSeconds: 4 }), await cluster.make(addOne)];
  await cluster.says(orphan, /holds back/);
  await simulation.restartOperator();
  expect((await cluster.endsAs(orphan, 'Aborted')).message).toContain('Timed out after 4 s');
  await cluster.endsAs(next, 'Succeed');
});

test('a wish whose request is gone is taken off the Component, and one written by hand stays', async () => {
  const cluster = await running(plainCluster('wishes'));
  const annotations = {
    [ANNOTATION.switchover]: JSON.stringify({ from: 'wishes-main-0', request: 'a-deleted-request' }),
    [ANNOTATION.rebuild]: JSON.stringify({ uids: [] }),
  };
  await client.patch(Component, { namespace, name: 'wishes-main' }, { metadata: { annotations } });
  const present = async () => Object.keys((await cluster.list(Component))[0].metadata.annotations);
  await expect.poll(present).not.toContain(ANNOTATION.switchover);
  expect(await present()).toContain(ANNOTATION.rebuild);
});

test('an expansion that the StorageClass does not allow fails before anything changes', async () => {
  const { apiVersion, kind } = StorageClass;
  await client.create(StorageClass, { apiVersion, kind, metadata: { name: 'rigid' }, provisioner: 'none' });
  const spec = { storageClassName: 'rigid', resources: { requests: { storage: '1Gi' } } };
  const cluster = await running(plainCluster('rigid', { volumeClaimTemplates: [{ name: 'data', spec }] }));
  const volumeExpansion = [{ componentName: 'main', volumeClaimTemplates: [{ name: 'data', storage: '2Gi' }] }];
  const { message } = await cluster.run({ type: 'VolumeExpansion', volumeExpansion }, 'Failed');
  expect(message).toContain('its StorageClass rigid does not have allowVolumeExpansion');
  expect((await cluster.get()).metadata.generation).toBe(1);
});

test('the same expansion by an edit of the Cluster is refused in its status', async () => {
  const { metadata } = await client.get(Cluster, { namespace, name: 'rigid' });
  const claims = await client.list(Claim, { labelSelector: `${LABEL.cluster}=rigid` });
  for (const claim of claims)
    await client.patch(Claim, claim.metadata, { status: { phase: 'Bound' } }, { subresource: 'status' });
  const spec = { storageClassName: 'rigid', resources: { requests: { storage: '2Gi' } } };
  await client.apply(Cluster, plainCluster('rigid', { volumeClaimTemplates: [{ name: 'data', spec }] }));
  const status = async () => (await client.get(Cluster, metadata)).status;
  await expect
    .poll(status)
    .toMatchObject({ message: expect.stringMatching(/data-rigid-main-\d cannot be changed.*support resize/) });
  expect((await status()).conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status: 'False' }));
});

describe('Expose', () => {
  const expose = (service) => ({
    type: 'Expose',
    expose: [{ componentName: 'main', switch: 'Enable', services: [{ name: 'out', ...service }] }],
  });

  test('a Service that the API server would refuse fails before anything changes', async () => {
    const cluster = await running(plainCluster('refused'));
    const spec = expose({ ports: [{ port: 80 }, { port: 81 }] });
    expect((await cluster.run(spec, 'Failed')).message).toContain('spec.ports[0].name: Required value');
    expect((await cluster.get()).metadata.generation).toBe(1);
  });

  test('a node port that cannot be had fails the request, and leaves the Cluster as it was', async () => {
    const cluster = await running(plainCluster('undone'));
    const spec = expose({ serviceType: 'NodePort', ports: [{ port: 80, nodePort: 80 }] });
    expect((await cluster.run(spec, 'Failed')).message).toContain('nodePort');
    expect((await cluster.get()).spec.services).toBeUndefined();
  });

  test('a load balancer succeeds once it has an address', async () => {
    const cluster = await running(plainCluster('balanced'));
    const name = await cluster.make(expose({ serviceType: 'LoadBalancer', ports: [{ port: 80 }] }));
    await cluster.says(name, /Waiting for a load balancer/);
    const status = { loadBalancer: { ingress: [{ hostname: 'balancer.invalid' }] } };
    await client.patch(Service, { namespace, name: 'balanced-main-out' }, { status }, { subresource: 'status' });
    await cluster.endsAs(name, 'Succeed');
  });
});

describe('a sharding as the target', () => {
  const shardTemplates = [{ name: 'odd', shards: 1, replicas: 1, annotations: { own: 'annotations' } }];

  test('a restart reaches every shard, one with a template of its own too, in a status of bounded size', async () => {
    const cluster = await running(shardedCluster('rolled', { shards: 13, shardTemplates }));
    const before = (await cluster.list(Pod)).map(({ metadata }) => metadata.uid);
    const { progress, components } = await cluster.run(restart('shard'));
    expect([progress, components.shard.progressDetails.length]).toEqual(['37/37', 32]);
    expect((await cluster.list(Pod)).filter(({ metadata }) => before.includes(metadata.uid))).toEqual([]);
  });

  test('shards and their members are added and removed', async () => {
    const cluster = await running(shardedCluster('scaled', { shards: 2 }));
    const change = (entry) => cluster.run(scale({ componentName: 'shard', ...entry }));
    await change({ shards: 4 });
    expect(await cluster.list(Pod)).toHaveLength(12);
    await change({ scaleIn: { replicaChanges: 1 } });
    expect(await cluster.list(Pod)).toHaveLength(8);
    await change({ shards: 1 });
    expect(await cluster.list(Component)).toHaveLength(1);
  });

  test('a member that has the only copy of its data keeps its volume when a rebuild is asked for', async () => {
    const cluster = await running(shardedCluster('found', { shards: 3 }));
    const uids = async () => (await cluster.list(Claim)).map(({ metadata }) => metadata.uid);
    const before = await uids();
    const rebuildFrom = [{ componentName: 'shard', inPlace: true, instances: [{ name: 'found-shard-001-2' }] }];
    expect((await cluster.run({ type: 'RebuildInstance', rebuildFrom }, 'Failed')).message).toContain('has no roles');
    expect(await uids()).toEqual(before);
  });
});
