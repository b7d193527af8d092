// One replica set with TLS, through scaling, failures and an upgrade, while the official driver writes at majority.
import { beforeAll, expect, test } from 'vitest';
import { kubeconfigPath } from '../../src/sandbox/index.ts';
import {
  changeComponent,
  claimsOf,
  createCluster,
  editComponent,
  incarnationsOf,
  namesOf,
  podsOf,
  rolesOf,
  untilMessage,
  untilPhase,
} from '../support/clusters.ts';
import { expectPasswordsHidden } from '../support/credentials.ts';
import { startKeelson } from '../support/keelson.ts';
import {
  command,
  compatibilityOf,
  crashServer,
  evaluate,
  memberOf,
  type MongoWriter,
  primaryOf,
  replicaSetSpec,
  settingOf,
  startMongoWriter,
  statesOf,
  votesOf,
} from '../support/mongodb.ts';
import { useNamespace } from '../support/namespace.ts';
import { deletePod, endpointsOf, tryInPod } from '../support/pods.ts';
import { requestsFor } from '../support/requests.ts';
import { blockNewPods, client, Quota } from '../support/sandbox.ts';

const namespace = useNamespace('mongodb');
const cluster = { namespace, name: 'rs' };
const requests = requestsFor(client, cluster);
const member = (ordinal: number) => memberOf(cluster, ordinal);
const voters = (...ordinals: number[]) => Object.fromEntries(ordinals.map((ordinal) => [member(ordinal).name, 1]));
const PLAIN_CLIENT = `new client.constructor('mongodb://localhost/?directConnection=true&serverSelectionTimeoutMS=1000')`;
let writer: MongoWriter;

async function switchTo(ordinal: number): Promise<void> {
  const { name: instanceName } = await primaryOf(cluster);
  const switchover = [{ componentName: 'mongodb', instanceName, candidateName: member(ordinal).name }];
  await requests.run({ type: 'Switchover', switchover });
  expect(await primaryOf(cluster)).toEqual(member(ordinal));
}

const expectNothingLost = async () => writer.expectNothingLostOn(await primaryOf(cluster));

beforeAll(async () => {
  await createCluster(cluster, replicaSetSpec({ serviceVersion: '6.0.27', tls: true }));
  await untilPhase(cluster);
  writer = await startMongoWriter(cluster);
});

test('the Services follow the roles, and only a client with TLS and a password gets in', async () => {
  expect(Object.values(await statesOf(cluster))).toEqual(['PRIMARY', 'SECONDARY', 'SECONDARY']);
  await expect.poll(() => endpointsOf({ namespace, name: 'rs-mongodb-mongodb' })).toEqual([member(0).name]);
  await expect
    .poll(() => endpointsOf({ namespace, name: 'rs-mongodb-mongodb-ro' }))
    .toEqual([member(1).name, member(2).name]);

  const dump = ['mongoexport', '--db=app', '--collection=notes', '--limit=1'];
  const [plain, anonymous, connected] = await Promise.all([
    evaluate(member(0), `${PLAIN_CLIENT}.connect().then(() => 'connected', String)`),
    tryInPod(member(0), [...dump, '--ssl', '--sslCAFile=/etc/pki/tls/ca.crt']),
    startKeelson(`cluster connect rs -n ${namespace} -- --eval db.getSiblingDB("app").getCollectionNames()`, {
      KUBECONFIG: kubeconfigPath,
    }).ended,
  ]);
  expect(plain).toMatch(/MongoServerSelectionError/);
  expect(anonymous.output).toMatch(/requires authentication/);
  expect(connected.stdout).toContain("[ 'notes' ]");
});

test('live parameters reach every member without a restart', async () => {
  const before = await incarnationsOf(cluster);
  const parameters = [{ key: 'systemLog.quiet', value: 'true' }];
  await requests.run({ type: 'Reconfiguring', reconfigures: [{ componentName: 'mongodb', parameters }] });
  expect(await Promise.all([0, 1, 2].map((ordinal) => settingOf(member(ordinal), 'quiet')))).toEqual([
    true,
    true,
    true,
  ]);
  expect(await incarnationsOf(cluster)).toEqual(before);
});

test('no password is in an argument list, a log, an event, a status or a ConfigMap', () =>
  expectPasswordsHidden(cluster, '--replSet'));

test('it grows to five, and shrinks to three although a leaver is the primary', async () => {
  await changeComponent(cluster, { replicas: 5 });
  expect(await votesOf(member(0))).toEqual(voters(0, 1, 2, 3, 4));
  await switchTo(3);

  await changeComponent(cluster, { replicas: 3 });
  expect(await votesOf(await primaryOf(cluster))).toEqual(voters(0, 1, 2));
  await expect.poll(async () => (await claimsOf(cluster)).length).toBe(3);
  await expectNothingLost();
});

test('a killed primary loses no write, and the label follows the election', async () => {
  const victim = await primaryOf(cluster);
  const before = await incarnationsOf(cluster);
  await crashServer(victim);
  await expect.poll(async () => (await incarnationsOf(cluster))[victim.name]).not.toBe(before[victim.name]);
  await expectNothingLost();
  await untilPhase(cluster);
  await expect.poll(async () => (await rolesOf(cluster))[(await primaryOf(cluster)).name]).toBe('primary');
});

test('an upgrade that skips a major version is refused, and one that does not ends with the compatibility version', async () => {
  const upgradeTo = (serviceVersion: string) => ({
    type: 'Upgrade' as const,
    upgrade: { components: [{ componentName: 'mongodb', serviceVersion }] },
  });
  expect(JSON.stringify(await requests.run(upgradeTo('8.0.17'), 'Failed'))).toContain('upgrade to 7.0.28 first');

  await requests.run(upgradeTo('7.0.28'));
  expect(await compatibilityOf(await primaryOf(cluster))).toEqual({ version: '7.0' });
  await expectNothingLost();
  expect(JSON.stringify(await requests.run(upgradeTo('6.0.27'), 'Failed'))).toContain('cannot open data');
});

test('a shrink without a majority is held, and ends although one leaver never comes back', async () => {
  const allowAll = await blockNewPods(namespace);
  await Promise.all([1, 2].map((ordinal) => deletePod(member(ordinal))));
  await editComponent(cluster, { replicas: 1 });
  await untilMessage(cluster, /quota|Waiting for a primary/);
  expect(await votesOf(member(0))).toEqual(voters(0, 1, 2));
  expect((await claimsOf(cluster)).filter(({ metadata }) => !metadata.deletionTimestamp)).toHaveLength(3);

  // Room for the survivor, the writer and one leaver.
  await client.patch(Quota, { namespace, name: 'no-new-pods' }, { spec: { hard: { pods: '3' } } });
  await untilPhase(cluster);
  await allowAll();
  expect(await votesOf(member(0))).toEqual(voters(0));
  expect(namesOf(await podsOf(cluster))).toEqual([member(0).name]);
  await expectNothingLost();
});

test('any other parameter takes a restart', async () => {
  const parameters = [{ key: 'operationProfiling.slowOpThresholdMs', value: '250' }];
  await requests.run({ type: 'Reconfiguring', reconfigures: [{ componentName: 'mongodb', parameters }] });
  expect(await command(member(0), { profile: -1 })).toMatchObject({ slowms: 250 });
  expect(await settingOf(member(0), 'quiet')).toBe(true);
});
