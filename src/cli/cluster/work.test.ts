import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { componentLabels, LABEL } from '../../api/labels.ts';
import { opsRequestSchema } from '../../api/operations.ts';
import { catalogueOf } from '../../controllers/definitions/catalogue.ts';
import { fateOfClaims } from './delete.ts';
import { pickMember } from './members.ts';
import { partsOf } from './parts.ts';
import { headlineOf, pictureOf, topologyOf } from './picture.ts';
import { PLANS } from './work.ts';

const volumeClaimTemplates = [{ name: 'data', spec: { resources: { requests: { storage: '1Gi' } } } }];
const retained = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain' } };

function componentOf(name, sharding?) {
  const labels = { ...componentLabels('db', name), ...(sharding && { [LABEL.sharding]: sharding }) };
  const members = [
    { name: `db-${name}-0`, role: 'follower', serving: true, lag: 1000 },
    { name: `db-${name}-1`, role: 'leader', serving: true },
  ];
  return {
    metadata: { name: `db-${name}`, labels },
    spec: { compDef: 'zookeeper-keelson', replicas: 2, ...retained },
    status: { phase: 'Running', members },
  };
}

function surveyOf(spec, components) {
  const cluster = { metadata: { name: 'db' }, spec };
  return { cluster, components, parts: partsOf(cluster, components), catalogue: catalogueOf([]) };
}
const main = { name: 'main', replicas: 2, volumeClaimTemplates };
const single = surveyOf({ componentSpecs: [main] }, [componentOf('main')]);
const mixed = surveyOf(
  { componentSpecs: [main], shardings: [{ name: 'shard', shards: 2, template: { replicas: 2, ...retained } }] },
  [componentOf('main'), componentOf('shard-a', 'shard'), componentOf('shard-b', 'shard')],
);

describe('a verb', () => {
  const componentName = 'main';
  test.each([
    ['scale-out', { replicas: 2 }, { horizontalScaling: [{ componentName, scaleOut: { replicaChanges: 2 } }] }],
    [
      'scale-in',
      { onlineInstances: ['db-main-0'] },
      { horizontalScaling: [{ scaleIn: { onlineInstancesToOffline: ['db-main-0'] } }] },
    ],
    ['vscale', { memory: '1Gi' }, { verticalScaling: [{ requests: { memory: '1Gi' }, limits: { memory: '1Gi' } }] }],
    [
      'volume-expand',
      { storage: '2Gi' },
      { volumeExpansion: [{ volumeClaimTemplates: [{ name: 'data', storage: '2Gi' }] }] },
    ],
    ['restart', {}, { restart: [{ componentName }] }],
    ['stop', {}, { type: 'Stop', stop: undefined }],
    ['start', { components: ['main'] }, { start: [{ componentName }] }],
    ['upgrade', { serviceVersion: '3.9.5' }, { upgrade: { components: [{ componentName, serviceVersion: '3.9.5' }] } }],
    ['promote', {}, { switchover: [{ componentName, instanceName: 'db-main-1' }] }],
    [
      'expose',
      { subType: 'NodePort' },
      { expose: [{ switch: 'Enable', services: [{ name: 'intranet', roleSelector: 'leader' }] }] },
    ],
    ['expose', { enable: 'false' }, { expose: [{ switch: 'Disable' }] }],
    [
      'rebuild-instance',
      { instances: ['db-main-0'] },
      { rebuildFrom: [{ componentName, instances: [{ name: 'db-main-0' }] }] },
    ],
  ])('%s %j makes a valid request', (verb, flags, expected) => {
    const { spec } = PLANS[verb](single, flags);
    expect(spec).toMatchObject(expected);
    expect(opsRequestSchema.shape.spec.safeParse({ clusterName: 'db', ...spec }).error).toBeUndefined();
  });

  test.each([
    ['scale-out', {}, 'give --replicas'],
    ['scale-out', { replicas: 1 }, 'say which component with --components; choose main or shard'],
    ['scale-in', { shards: 1, components: ['main'] }, 'main is not a sharding'],
    ['scale-in', { shards: 2 }, 'must keep one'],
    ['restart', { components: ['mian'] }, 'there is no component "mian"'],
    ['promote', {}, 'choose db-main-1, db-shard-a-1 or db-shard-b-1'],
    ['promote', { candidate: 'db-main-1' }, 'leads already'],
  ])('%s %j does not guess', (verb, flags, message) => {
    expect(() => PLANS[verb](mixed, flags)).toThrow(message);
  });

  test('finds the shard from the pod, and the sharding from --shards', () => {
    expect(PLANS.promote(mixed, { candidate: 'db-shard-b-0' }).spec.switchover).toEqual([
      { componentObjectName: 'db-shard-b', instanceName: 'db-shard-b-1', candidateName: 'db-shard-b-0' },
    ]);
    expect(PLANS['scale-out'](mixed, { shards: 1 }).spec.horizontalScaling).toEqual([
      { componentName: 'shard', shards: 3 },
    ]);
  });

  test('warns of the data that it destroys', () => {
    expect(PLANS['scale-in'](single, { replicas: 1 }).warning).toContain('DELETES their volumes');
    expect(PLANS.stop(single, {}).warning).toContain('The volumes stay');
    expect(PLANS.stop(mixed, {}).warning).toContain('shard WILL BE LOST');
  });

  const withMain = (fields) => surveyOf({ componentSpecs: [{ name: 'main', ...fields }] }, [componentOf('main')]);
  const sharded = surveyOf(
    {
      shardings: [
        {
          name: 'shard',
          shards: 3,
          template: { replicas: 2 },
          shardTemplates: [{ name: 'odd', volumeClaimTemplates }],
        },
      ],
    },
    [componentOf('shard-a', 'shard')],
  );
  const templated = withMain({ replicas: 2, instances: [{ name: 'own', replicas: 2, volumeClaimTemplates }] });
  const keeping = withMain({ ...main, persistentVolumeClaimRetentionPolicy: { whenScaled: 'Retain' } });

  test.each([
    ['rebuild-instance', { instances: ['db-main-0'] }, single, 'DELETES their volumes'],
    ['rebuild-instance', { instances: ['db-main-0'] }, keeping, 'keeps their volumes'],
    ['scale-in', { shards: 1 }, sharded, 'DELETES their volumes'],
    ['scale-in', { replicas: 1 }, sharded, '1 member from each of the 3 shards'],
    ['scale-in', { replicas: 1 }, templated, 'DELETES their volumes'],
    ['stop', {}, templated, 'The volumes stay'],
  ])('%s %j says what becomes of the volumes, wherever they are declared', (verb, flags, found, words) => {
    expect(PLANS[verb](found, flags).warning).toContain(words);
  });

  test.each([
    ['restart', {}],
    ['vscale', { memory: '1Gi' }],
    ['upgrade', { serviceVersion: '3.9.5' }],
  ])('%s warns only where a member has neither a claim nor a replica', (verb, flags) => {
    const warningFor = (fields) => PLANS[verb](withMain(fields), flags).warning;
    expect(warningFor({ replicas: 1 })).toContain('main WILL BE LOST');
    expect([warningFor({ replicas: 2 }), warningFor({ replicas: 1, volumeClaimTemplates })]).toEqual([
      undefined,
      undefined,
    ]);
  });
});

test("the Cluster's retention policy outranks its Component's, and a claim without a Component stays", () => {
  const claims = ['main', 'shard-a', 'gone'].map((name) => ({
    metadata: { name, labels: componentLabels('db', name) },
  }));
  expect(fateOfClaims(mixed.cluster, mixed.components, claims)).toEqual({
    dropped: ['main'],
    kept: ['shard-a', 'gone'],
  });
});

test('connect and logs go to a leader, unless a member is named', () => {
  expect(pickMember(mixed, {}).member.name).toBe('db-main-1');
  expect(pickMember(mixed, { component: 'shard-b' }).member.name).toBe('db-shard-b-1');
  expect(pickMember(mixed, { instance: 'db-shard-a-0' }).member.name).toBe('db-shard-a-0');
});

test('the topology hangs members from shards, with their roles and lag', () => {
  expect(topologyOf(mixed).picture.slice(3).map(stripVTControlCharacters)).toEqual([
    'shard   2 shards   zookeeper-keelson',
    '├─ shard-a   Running   2/2 serving',
    '│  ├─ db-shard-a-0   follower   serving   1,000+ writes behind',
    '│  └─ db-shard-a-1   leader     serving',
    '└─ shard-b   Running   2/2 serving',
    '   ├─ db-shard-b-0   follower   serving   1,000+ writes behind',
    '   └─ db-shard-b-1   leader     serving',
  ]);
});

test("describe shows a shard's headless Service and the shared Secret, and neither's needless twin", () => {
  const service = (name, component, clusterIP) => ({
    metadata: { name, labels: componentLabels('db', component) },
    spec: { clusterIP },
  });
  const services = [
    service('front', 'main', '10.0.0.1'),
    service('back', 'main', 'None'),
    service('only', 'shard-a', 'None'),
  ];
  const accounts = [
    { account: 'root', secret: 'shared' },
    { account: 'root', component: 'shard-a', secret: 'copy' },
  ];
  const cluster = { ...mixed.cluster, spec: { ...mixed.cluster.spec, terminationPolicy: 'Delete' } };
  const picture = pictureOf({ ...mixed, cluster, services, accounts }).join('\n');
  expect(picture).toMatch(/front\.[^]*only\.[^]*Secret shared/);
  expect(picture).not.toMatch(/back\.|Secret copy/);
});

test("the headline is one line, cannot steer the terminal, and does not pass an old status for the present spec's", () => {
  const status = { phase: 'Failed', observedGeneration: 1, message: 'bad\u001B[2J\n value' };
  const headline = (generation) => stripVTControlCharacters(headlineOf({ metadata: { generation }, status }));
  expect(headline(1)).toBe('Failed: bad value');
  expect(headlineOf({ metadata: { generation: 1 }, status })).not.toContain('[2J');
  expect(headline(2)).toContain('Waiting for the operator');
});
