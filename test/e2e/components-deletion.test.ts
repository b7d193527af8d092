// What goes and what stays when members are scaled in and Clusters are deleted.
import { test } from 'vitest';
import { Claim, ConfigMap, DisruptionBudget, Pod, Secret, Service } from '../../src/api/core.ts';
import { Cluster, Component } from '../../src/api/kinds.ts';
import {
  changeComponent,
  claimsOf,
  claimTemplate,
  createCluster,
  deleteCluster,
  editCluster,
  incarnationsOf,
  namesOf,
  partsOf,
  podsOf,
  untilMessage,
  untilPhase,
} from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { usePlainDefinition } from '../support/plain.ts';
import { runInPod } from '../support/pods.ts';
import { client, uniqueName } from '../support/sandbox.ts';

const componentDef = usePlainDefinition(uniqueName('web'), { systemAccounts: [{ name: 'root' }] });
const namespace = useNamespace('deletion');

/** Two members, of which the second has a file on its volume. */
async function start(name, { terminationPolicy = 'Delete', retention } = {}) {
  const cluster = { namespace, name };
  const web = {
    name: 'web',
    componentDef,
    replicas: 2,
    volumeClaimTemplates: [claimTemplate('data')],
    persistentVolumeClaimRetentionPolicy: retention,
  };
  await createCluster(cluster, { terminationPolicy, componentSpecs: [web] });
  await untilPhase(cluster);
  await runInPod({ namespace, name: `${name}-web-1` }, ['touch', '/data/mark']);
  return cluster;
}

const filesOf = ({ name }) => runInPod({ namespace, name: `${name}-web-1` }, ['ls', '/data']);

async function remainsOf(cluster) {
  const kinds = [Component, Pod, Service, DisruptionBudget, Claim, Secret, ConfigMap];
  return namesOf((await Promise.all(kinds.map((kind) => client.list(kind, partsOf(cluster))))).flat());
}

test.concurrent('a member that is scaled in loses its volume by default', async ({ expect }) => {
  const cluster = await start('dropped');
  await changeComponent(cluster, { replicas: 1 });
  await expect.poll(async () => namesOf(await claimsOf(cluster))).toEqual(['data-dropped-web-0']);
  await changeComponent(cluster, { replicas: 2 });
  expect(await filesOf(cluster)).not.toContain('mark');
});

test.concurrent('with whenScaled Retain, a member that returns finds its volume', async ({ expect }) => {
  const cluster = await start('parked', { retention: { whenScaled: 'Retain' } });
  await changeComponent(cluster, { replicas: 1 });
  expect(namesOf(await podsOf(cluster))).toEqual(['parked-web-0']);
  await changeComponent(cluster, { replicas: 2 });
  expect(await filesOf(cluster)).toContain('mark');
});

test.concurrent.for(['Delete', 'WipeOut'])('%s leaves nothing behind', async (terminationPolicy, { expect }) => {
  const cluster = await start(terminationPolicy.toLowerCase(), { terminationPolicy });
  await deleteCluster(cluster);
  expect(await remainsOf(cluster)).toEqual([]);
});

test.concurrent.for(['Delete', 'WipeOut'])('whenDeleted Retain wins over %s', async (terminationPolicy, { expect }) => {
  const name = `kept-${terminationPolicy.toLowerCase()}`;
  const cluster = await start(name, { terminationPolicy, retention: { whenDeleted: 'Retain' } });
  await deleteCluster(cluster);
  expect(await remainsOf(cluster)).toEqual([
    `data-${name}-web-0`,
    `data-${name}-web-1`,
    `${name}-web-account-root`,
    `${name}-web-record`,
  ]);
  expect((await claimsOf(cluster)).filter(({ metadata }) => metadata.deletionTimestamp)).toEqual([]);
});

test.concurrent('DoNotTerminate keeps a deleted Cluster running until the policy is changed', async ({ expect }) => {
  const cluster = await start('guarded', { terminationPolicy: 'DoNotTerminate' });
  const before = await incarnationsOf(cluster);
  await client.delete(Cluster, cluster);
  const { status } = await untilMessage(cluster, /terminationPolicy is DoNotTerminate; set it to Delete/);
  expect(status.phase).toBe('Running');
  expect(await incarnationsOf(cluster)).toEqual(before);

  await editCluster(cluster, (spec) => (spec.terminationPolicy = 'Delete'));
  await expect.poll(() => client.get(Cluster, cluster)).toBeUndefined();
  expect(await remainsOf(cluster)).toEqual([]);
});

test.concurrent('a Component that is deleted by hand comes back with its data', async ({ expect }) => {
  const cluster = await start('revived');
  const component = { namespace, name: 'revived-web' };
  const { uid } = (await client.delete(Component, component)).metadata;
  await expect.poll(async () => (await client.get(Component, component))?.metadata.uid ?? uid).not.toBe(uid);
  await expect.poll(() => filesOf(cluster)).toContain('mark');
});
