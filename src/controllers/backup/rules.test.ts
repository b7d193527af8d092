import { describe, expect, test } from 'vitest';
import { exampleComponents } from '../../../test/support/built-in-components.ts';
import { sharedWith } from '../../../test/support/declared.ts';
import type { Secret } from '../../api/core.ts';
import { Backup, BackupRepo, type Cluster } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { isLastGood } from './backups.ts';
import { cronProblem, lastDue } from './cron.ts';
import { notOffered } from './methods.ts';
import { orderBackup } from './order.ts';
import { placeOf } from './providers.ts';
import { matchOf } from './restore-plan.ts';
import { savedSpecOf } from './saved-cluster.ts';

function backupOf(name: string, day: number, status: Backup['status'] = {}, metadata = {}): Backup {
  const ended = { phase: 'Completed', path: `/${name}`, completionTimestamp: `2030-01-0${day}T00:00:00Z` } as const;
  return {
    apiVersion: Backup.apiVersion,
    kind: Backup.kind,
    metadata: { name, ...metadata },
    spec: {},
    status: { ...ended, ...status },
  };
}

test('only a newer backup that is whole, staying and its own copy lets a good one expire', () => {
  const old = backupOf('old', 2);
  const useless = [
    backupOf('older', 1),
    backupOf('failed', 3, { phase: 'Failed' }),
    backupOf('running', 3, { phase: 'Running' }),
    backupOf('going', 3, {}, { deletionTimestamp: 'now' }),
    backupOf('the-same', 2, { path: '/old' }),
    backupOf('foreign', 3, {}, { namespace: 'other' }),
  ];
  expect(isLastGood(old, [old, ...useless])).toBe(true);
  expect(isLastGood(old, [old, backupOf('new', 3)])).toBe(false);
});

test('of the times that a schedule has missed, the last is due', () => {
  const now = Date.parse('2030-06-10T12:00:00Z');
  expect(lastDue('0 18 * * *', Date.parse('2020-01-01'), now)).toBe(Date.parse('2030-06-09T18:00:00Z'));
  expect(lastDue('0 18 * * *', Date.parse('2030-06-09T18:00:00Z'), now)).toBeUndefined();
});

test.each(['* * * * * *', '61 * * * *', '0 0 31 2 *', 'daily'])('the schedule %s is refused', (expression) => {
  expect(cronProblem(expression)).toMatch(/write five fields|never comes round/);
});

test('methods that Keelson lacks are refused with the reason', () => {
  expect(notOffered('volume-snapshot', ['datafile'])).toBe(
    '"volume-snapshot" is not supported, as Keelson takes no volume snapshots; choose datafile',
  );
  expect(notOffered('archive-oplog', ['dump'])).toMatch(/no point-in-time recovery/);
});

test("a Cluster's saved spec has no credential, and names no Secret of its accounts", () => {
  const entry = {
    name: 'db',
    replicas: 1,
    tls: true,
    issuer: { name: 'UserProvided', secretRef: { name: 'hunter2' } },
    env: [
      { name: 'URL', value: 'redis://app:hunter2@db' },
      { name: 'FLAGS', value: '-Dstore.password=hunter2' },
      { name: 'API_TOKEN', value: 'hunter2' },
      { name: 'TZ', value: 'UTC' },
    ],
    systemAccounts: [{ name: 'default', secretRef: { name: 'hunter2', namespace: 'shop' } }],
  };
  const parameters = { config: { requirepass: 'hunter2', maxmemory: '1gb', 'enforce.auth.enabled': 'true' } };
  const spec = { terminationPolicy: 'Delete', componentSpecs: [entry] } as Cluster['spec'];
  const saved = JSON.stringify(savedSpecOf(spec, () => ({ parameters })));
  expect(saved).not.toContain('hunter2');
  expect(saved).toMatch(/UTC.*1gb.*enforce/);
});

const secret = { data: { accessKeyId: btoa('id'), secretAccessKey: btoa('key\n') } } as unknown as Secret;
const placeFor = (storageProviderRef: string, config: Record<string, string>, credential = secret) =>
  placeOf(
    {
      apiVersion: BackupRepo.apiVersion,
      kind: BackupRepo.kind,
      metadata: { name: 'main' },
      spec: { storageProviderRef, config, credential: { namespace: 'shop', name: 's3' } },
    },
    credential,
  );

test('a repository follows from its provider, or names what it lacks', () => {
  expect(placeFor('minio', { bucket: 'backups', endpoint: 'minio.example' })).toMatchObject({
    value: { endpoint: 'https://minio.example', forcePathStyle: true, secretAccessKey: 'key' },
  });
  const refusals = [
    placeFor('ftp', {}),
    placeFor('s3', { bucket: 'backups' }),
    placeFor('s3', { bucket: 'backups', region: 'eu-west-1', mountOptions: 'ro' }),
    placeFor('s3', { bucket: 'backups', region: 'eu-west-1' }, { ...secret, data: {} }),
  ];
  const messages = [/ftp is not supported/, /region: is required/, /mountOptions: not supported/, /needs the keys/];
  expect(refusals).toMatchObject(messages.map((message) => ({ problems: [expect.stringMatching(message)] })));
});

describe('a backup that names only its Cluster', () => {
  const examples = Map.groupBy(exampleComponents(), ({ cluster }) => cluster);
  const componentsOf = (name) => examples.get(name).map(({ component }) => component);
  const addon = (fields) => ({ metadata: { name: 'broker' }, spec: { compDef: 'kafka-1.0.0', ...fields } });

  function problemOf(components, order = {}) {
    const target = { podSelector: { matchLabels: { [LABEL.cluster]: 'db' } } };
    const policy = { metadata: { name: 'of-zookeeper' }, spec: { target, backupMethods: [{ name: 'zoocreeper' }] } };
    return orderBackup({ metadata: { name: 'db' } }, components, [policy], { backupName: 'b', ...order }).problems?.[0];
  }

  test('is refused if it would hold only the ZooKeeper of an HBase or of an addon', () => {
    expect(problemOf(componentsOf('hbase'))).toMatch(/\(hbase-\w+\) are not supported.*name its policy, of-zookeeper$/);
    const withVolumes = addon({ volumeClaimTemplates: [{ name: 'data' }] });
    expect(problemOf([...componentsOf('zookeeper'), withVolumes])).toContain('backups of broker (kafka-1.0.0) are not');
  });
  test('is taken beside Sentinels, routers, config servers and an addon with no volume', () => {
    for (const name of ['valkey', 'sharded']) expect(problemOf([...componentsOf(name), addon()])).toBeUndefined();
  });
  test.each([{ backupPolicyName: 'of-zookeeper' }, { backupMethod: 'zoocreeper' }])(
    'is of one part with %j',
    (order) => {
      expect(problemOf(componentsOf('hbase'), order)).toBeUndefined();
    },
  );
});

test("a Cluster is restored from another namespace's Backup only if that allows it, and learns nothing otherwise", () => {
  const restore = { spec: { backup: { namespace: 'theirs', name: 'b' } } };
  const messageWith = (backup) =>
    matchOf({ store: { get: () => backup } }, restore, { metadata: { namespace: 'mine' } }).message;
  const failed = (namespaces) => ({ metadata: sharedWith(namespaces), status: { phase: 'Failed' } });
  expect(messageWith(failed('others'))).toContain('must exist and list "mine"');
  expect(messageWith(undefined)).toBe(messageWith(failed('others')));
  expect(messageWith(failed('others, mine'))).toBe('Backup theirs/b is Failed');
});
