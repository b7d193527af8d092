import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import {
  plainWorld,
  requestTo,
  shardedWorld,
  volumeClaimTemplates,
  worldOf,
} from '../../../test/support/request-scenes.ts';
import { opsRequestSchema } from '../../api/operations.ts';
import { check } from '../../api/problems.ts';

const { restart, scale, resize, upgrade, switchOver, reconfigure, rebuild, expose, expand } = requestTo;
const pods = (...ordinals) => ordinals.map((ordinal) => `db-zk-${ordinal}`);
const instances = (...ordinals) => pods(...ordinals).map((name) => ({ name }));

describe('a bad request fails before anything changes, and says why', () => {
  test.each([
    [{ type: 'Backup' }, 'spec.backup: Cluster db has no BackupPolicy'],
    [{ type: 'Backup', backup: { parentBackupName: 'b' } }, 'parentBackupName: not supported'],
    [{ type: 'Restore', restore: { backupName: 'b' } }, 'there is already a Cluster db'],
    [{ type: 'Restart' }, 'spec.restart: list at least one'],
    [restart({ stop: [{ componentName: 'zk' }] }), 'spec.stop: is for Stop, not Restart'],
    [restart({ restart: [{ componentName: 'z' }] }), 'restart[0].componentName: there is no component "z"; choose zk'],
    [restart({ restart: [{ componentName: 'zk' }, { componentName: 'zk' }] }), 'twice'],
    [scale({}), 'changes nothing'],
    [scale({ shards: 3 }), 'zk is not a sharding'],
    [scale({ scaleIn: { replicaChanges: 5 } }), 'removes 5 members, and there are only 4'],
    [scale({ scaleIn: { replicaChanges: 4 } }), 'replicas: 0 is outside'],
    [scale({ scaleIn: { onlineInstancesToOffline: pods(7) } }), '"db-zk-7" is not online'],
    [scale({ scaleIn: { replicaChanges: 1, onlineInstancesToOffline: pods(0, 1) } }), '1 is fewer than the 2'],
    [scale({ scaleOut: { offlineInstancesToOnline: pods(1) } }), '"db-zk-1" is not offline'],
    [scale({ scaleOut: { offlineInstancesToOnline: pods(9) } }), 'too few to reach db-zk-9'],
    [scale({ scaleOut: { instances: [{ name: 'big', replicaChanges: 1 }] } }), 'there is no template "big"'],
    [scale({ scaleOut: { replicaChanges: 1, fromBackup: { name: 'b' } } }), 'scaleOut.fromBackup: not supported'],
    [resize({}), 'give requests, limits or instances'],
    [resize({ limits: { cpus: 1 } }), 'there is no resource "cpus"'],
    [resize({ limits: { memory: '64Mi' } }), 'too little for ZooKeeper'],
    [resize({ requests: { cpu: 2 }, limits: { cpu: 1 } }), 'more than the limit'],
    [expand('date', '3Gi'), 'there is no template "date"; choose data'],
    [expand('data', '1Gi'), 'cannot shrink from 2Gi to 1Gi'],
    [upgrade({}), 'give it, componentDefinitionName or both'],
    [upgrade({ serviceVersion: '3.9' }), '"3.9" is not offered'],
    [switchOver({ instanceName: 'db-zk-1' }), 'db-zk-1 does not lead; db-zk-0 does'],
    [switchOver({ instanceName: 'zk-0' }), 'has no member "zk-0"; choose db-zk-0'],
    [switchOver({ candidateName: 'db-zk-3' }), 'could take over; choose db-zk-1 or db-zk-2'],
    [switchOver({ candidateName: 'db-zk-0' }), 'could take over; choose db-zk-1 or db-zk-2'],
    [rebuild({ instances: instances(0, 1, 2) }), 'the only copy'],
    [rebuild({ instances: instances(1), backupName: 'b' }), 'backupName: not supported'],
    [rebuild({ instances: [{ name: 'db-zk-1', targetNodeName: 'n' }] }), 'targetNodeName: not supported'],
    [reconfigure({ key: 'syncLimit', value: '0' }), 'parameters: syncLimit'],
    [reconfigure({ key: 'skipACL', value: 'yes' }), 'immutable'],
    [expose({ name: 'readable' }), 'there is already a Service "db-zk-readable"'],
    [expose({ name: 'out', roleSelector: 'primary' }), 'there is no role "primary"'],
  ])('%j', (spec, words) => {
    const world = worldOf({ replicas: 4, offlineInstances: pods(9) });
    const before = structuredClone([world.cluster, world.component, world.overrides]);
    expect(world.run(spec).status).toMatchObject({ phase: 'Failed', message: expect.stringContaining(words) });
    expect([world.cluster, world.component, world.overrides]).toEqual(before);
  });

  const templated = (fields) => ({ instances: [{ name: 'own', replicas: 3, ...fields }] });
  const strict = { podUpdatePolicy: 'StrictInPlace' };
  const partial = { instanceUpdateStrategy: { rollingUpdate: { replicas: '50%' } } };

  test.each([
    [
      templated({ resources: { limits: { cpu: 1 } } }),
      resize({ limits: { cpu: 2 } }),
      'the cpu of its instance template',
    ],
    [templated({ serviceVersion: '3.9.4' }), upgrade({ serviceVersion: '3.9.5' }), 'that of its instance template'],
    [templated({ volumeClaimTemplates }), expand('data', '3Gi'), '"data" of its instance template'],
    [strict, restart(), 'StrictInPlace'],
    [strict, upgrade({ serviceVersion: '3.9.5' }), 'StrictInPlace'],
    [strict, reconfigure({ key: 'syncLimit', value: '7' }), 'StrictInPlace'],
    [partial, restart(), 'only 2 of 3 members'],
    [partial, resize({ limits: { cpu: 2 } }), 'only 2 of 3 members'],
  ])('a change that could not reach the members is refused: %j, %j', (fields, spec, words) => {
    expect(worldOf(fields).run(spec).status).toMatchObject({
      phase: 'Failed',
      message: expect.stringContaining(words),
    });
  });

  test.each([true, false])('a member is not rebuilt where no other has its data (inPlace: %s)', (inPlace) => {
    expect(plainWorld().run(rebuild({ inPlace, instances: instances(1) })).status.message).toContain('has no roles');
  });

  test('the entries of a rebuild cannot take every copy between them', () => {
    const rebuildFrom = [
      { componentName: 'zk', inPlace: true, instances: instances(0, 1) },
      { componentName: 'zk', instances: instances(2) },
    ];
    expect(worldOf().run({ type: 'RebuildInstance', rebuildFrom }).status.message).toContain('the only copy');
  });

  test('a lone member has no heir', () => {
    expect(worldOf({ replicas: 1 }).run(switchOver({})).status.message).toContain('no other serving member');
  });

  test('a stopped component cannot restart, even by force', () => {
    const world = worldOf({ stop: true }).report('Stopped');
    expect(world.run(restart({ force: true })).status.message).toContain('zk is stopped; start it first');
  });
});

describe('what a request edits', () => {
  const big = { name: 'big', replicas: 2 };

  test.each([
    [{}, { scaleIn: { onlineInstancesToOffline: pods(1) } }, pods(0, 2)],
    [{}, { scaleOut: { replicaChanges: 1 }, scaleIn: { onlineInstancesToOffline: pods(0) } }, pods(1, 2, 3)],
    [{ offlineInstances: pods(1) }, { scaleOut: { offlineInstancesToOnline: pods(1) } }, pods(0, 1, 2, 3)],
    [{}, { scaleOut: { newInstances: [{ name: 'big' }] } }, pods(0, 'big-0', 1, 2)],
    [{ instances: [big] }, { scaleIn: { onlineInstancesToOffline: pods('big-0') } }, pods(0, 'big-1')],
    [
      { instances: [big] },
      { scaleOut: { replicaChanges: 2, instances: [{ name: 'big', replicaChanges: 1 }] } },
      pods(0, 'big-0', 1, 'big-1', 'big-2'),
    ],
  ])('scaling %j by %j leaves the right pods', (fields, entry, names) => {
    const world = worldOf(fields);
    const request = world.run(scale(entry));
    world.report().settle();
    expect(world.pods.map(({ metadata }) => metadata.name)).toEqual(names);
    expect(request.status.phase).toBe('Succeed');
  });

  test('a resize keeps the amounts that it does not name', () => {
    const world = worldOf({ resources: { limits: { cpu: 1, memory: '1Gi' } }, instances: [big] });
    world.run(resize({ limits: { cpu: 2 }, instances: [{ name: 'big', limits: { cpu: 4 } }] }));
    expect(world.spec().resources).toEqual({ limits: { cpu: 2, memory: '1Gi' } });
    expect(world.spec().instances).toEqual([{ ...big, resources: { limits: { cpu: 4 } } }]);
  });

  test('a restart reaches a template that has a value of its own', () => {
    const world = worldOf({ instances: [{ ...big, annotations: { 'kubeblocks.io/restart': 'once' } }] });
    world.run(restart());
    expect(world.spec().instances[0].annotations).toEqual(world.spec().annotations);
  });

  test.each([
    [resize({ limits: { cpu: 2 } }), { resources: { limits: { cpu: 1 } } }, { resources: { limits: { cpu: 2 } } }],
    [upgrade({ serviceVersion: '8.4.0' }), { serviceVersion: '8.2.2' }, { serviceVersion: '8.4.0' }],
    [
      expand('data', '3Gi'),
      { volumeClaimTemplates },
      { volumeClaimTemplates: [{ spec: { resources: { requests: { storage: '3Gi' } } } }] },
    ],
  ])('$type reaches a shard template that has a value of its own', (spec, own, after) => {
    const world = shardedWorld({ shardTemplates: [{ name: 'odd', shards: 1, ...own }] });
    world.run(spec);
    expect(world.cluster.spec.shardings[0]).toMatchObject({ template: after, shardTemplates: [after] });
  });

  test("a member that is named with its sharding is rebuilt in its own shard, and no other's is touched", () => {
    const world = shardedWorld();
    world.run(rebuild({ inPlace: true, instances: instances('001-1') }));
    const wishes = world.components.map(({ metadata }) => metadata.annotations['keelson.dev/rebuild']);
    expect(wishes.map((wish) => wish && JSON.parse(wish).uids)).toEqual([
      undefined,
      ['db-zk-001-1', 'data-db-zk-001-1'],
      undefined,
    ]);
  });

  test('an empty version means the highest', () => {
    const world = worldOf();
    world.run(upgrade({ serviceVersion: '' }));
    expect(world.spec().serviceVersion).toBe('3.9.5');
  });

  test('a value takes the place of earlier updates of its key, and no value removes the key', () => {
    const world = worldOf();
    const updates = ['Set', 'Remove'].map((type) => ({ type, key: 'syncLimit' }));
    world.overrides.spec.desired = { assignments: { maxCnxns: '5', initLimit: '9' }, updates };
    world.run(reconfigure({ key: 'syncLimit', value: '7' }, { key: 'maxCnxns' }));
    expect(world.overrides.spec.desired).toEqual({
      assignments: { initLimit: '9', syncLimit: '7' },
      updates: [{ type: 'Remove', key: 'maxCnxns' }],
    });
  });

  test('a rebuild in place names the pod and claims that exist now, and ends when they are replaced', () => {
    const world = worldOf();
    const request = world.run(rebuild({ inPlace: true, instances: instances(1) }));
    const { uids } = JSON.parse(world.component.metadata.annotations['keelson.dev/rebuild']);
    expect(uids).toEqual(['db-zk-1', 'data-db-zk-1']);
    world.pods[1].metadata.uid = 'new';
    world.pods[1].status = { conditions: [{ type: 'Ready', status: 'True' }] };
    world.settle();
    expect(request.status.phase).toBe('Running');
    world.claims[1].metadata.uid = 'new';
    world.settle();
    expect(request.status.phase).toBe('Succeed');
  });
});

const examples = new URL('../../../examples/operations/', import.meta.url);
test.each(readdirSync(examples))('examples/operations/%s fits the schema', (file) => {
  const manifest = parse(readFileSync(new URL(file, examples), 'utf8'));
  expect(check(opsRequestSchema, manifest)).toMatchObject({ ok: true });
});
