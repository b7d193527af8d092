// What surrounds a component's pods: Services and accounts, and the quiet once all is in place.
import { describe, expect, test } from 'vitest';
import { Lease, Secret, Service } from '../../src/api/core.ts';
import { Cluster, Component } from '../../src/api/kinds.ts';
import { ANNOTATION } from '../../src/api/labels.ts';
import { countWrites, writesSince } from '../support/api-writes.ts';
import {
  accountOf,
  changeComponent,
  createCluster,
  editCluster,
  namesOf,
  partsOf,
  podsOf,
  untilMessage,
  untilPhase,
} from '../support/clusters.ts';
import { historyOf } from '../support/history.ts';
import { useNamespace } from '../support/namespace.ts';
import { usePlainDefinition } from '../support/plain.ts';
import { endpointsOf, runInPod } from '../support/pods.ts';
import { client, uniqueName } from '../support/sandbox.ts';
import { eventually } from '../support/wait.ts';

const ports = [{ name: 'http', port: 80, targetPort: 8080 }];
const componentDef = usePlainDefinition(uniqueName('web'), {
  services: [
    { name: 'default', spec: { ports } },
    { name: 'direct', serviceName: 'direct', podService: true, disableAutoProvision: true, spec: { ports } },
  ],
  systemAccounts: [{ name: 'root', initAccount: true, passwordConfig: { length: 20 } }, { name: 'reader' }],
});
const namespace = useNamespace('objects');
const elsewhere = useNamespace('elsewhere');
const component = (name, fields) => ({ name, componentDef, ...fields });

describe('Services', () => {
  const cluster = { namespace, name: 'shop' };
  const services = async () => namesOf(await client.list(Service, partsOf(cluster)));
  const behind = (name) => () => endpointsOf({ namespace, name });

  test('lead to a component, to each of its pods, or to what the Cluster selects', async () => {
    await createCluster(cluster, {
      componentSpecs: [component('web', { replicas: 2, services: [{ name: 'direct' }] }), component('jobs')],
      services: [
        { name: 'front', serviceName: 'front', componentSelector: 'web', spec: { ports } },
        { name: 'all', serviceName: 'all', spec: { ports } },
      ],
    });
    await untilPhase(cluster);
    await expect.poll(behind('shop-web')).toEqual(['shop-web-0', 'shop-web-1']);
    await expect.poll(behind('shop-web-direct-0')).toEqual(['shop-web-0']);
    await expect.poll(behind('shop-front')).toEqual(['shop-web-0', 'shop-web-1']);
    await expect.poll(behind('shop-all')).toEqual(['shop-jobs-0', 'shop-web-0', 'shop-web-1']);
    expect(await services()).not.toContain('shop-jobs-direct-0');

    const get = (host) => () => runInPod({ namespace, name: 'shop-jobs-0' }, ['wget', '-qO-', `http://${host}`]);
    await expect.poll(get('shop-web-direct-1')).toBe('shop-web-1\n');
    await expect.poll(get('shop-web-0.shop-web-headless:8080')).toBe('shop-web-0\n');
  });

  test('come back when they are deleted', async () => {
    const names = await services();
    await Promise.all(names.map((name) => client.delete(Service, { namespace, name })));
    await expect.poll(services).toEqual(names);
  });

  test('and components that the spec no longer has are removed, and nothing else is', async () => {
    const { labels } = (await client.get(Service, { namespace, name: 'shop-web' })).metadata;
    const metadata = { namespace, name: 'made-by-hand', labels };
    await client.create(Service, { apiVersion: 'v1', kind: 'Service', metadata, spec: { ports } });
    await editCluster(cluster, (spec) => {
      spec.services.pop();
      spec.componentSpecs.pop();
      spec.componentSpecs[0].replicas = 1;
    });
    await untilPhase(cluster);
    await expect
      .poll(services)
      .toEqual(['made-by-hand', 'shop-front', 'shop-web', 'shop-web-direct-0', 'shop-web-headless']);
    expect(namesOf(await podsOf(cluster))).toEqual(['shop-web-0']);
    expect(namesOf(await client.list(Component, partsOf(cluster)))).toEqual(['shop-web']);
  });
});

describe('an account', () => {
  async function createWithPasswordFrom(cluster, home) {
    const metadata = { namespace: home, name: `${cluster.name}-password` };
    await client.create(Secret, { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { word: 'chosen by me' } });
    const systemAccounts = [{ name: 'root', secretRef: { ...metadata, password: 'word' } }];
    await createCluster(cluster, { componentSpecs: [component('web', { systemAccounts })] });
    return metadata;
  }

  test('gets a password of its own, which later edits keep, unless it is disabled', async () => {
    const cluster = { namespace, name: 'generated' };
    const systemAccounts = [{ name: 'reader', disabled: true }];
    await createCluster(cluster, { componentSpecs: [component('web', { systemAccounts })] });
    await untilPhase(cluster);
    const root = await accountOf(cluster, 'web', 'root');
    expect(root).toEqual({ username: 'root', password: expect.stringMatching(/^\w{20}$/) });
    expect(namesOf(await client.list(Secret, partsOf(cluster)))).toEqual(['generated-web-account-root']);

    await changeComponent(cluster, { systemAccounts: undefined });
    expect(await accountOf(cluster, 'web', 'root')).toEqual(root);
    expect((await accountOf(cluster, 'web', 'reader')).password).toMatch(/^\w{16}$/);
  });

  test('takes its password from a secretRef', async () => {
    const cluster = { namespace, name: 'near' };
    await createWithPasswordFrom(cluster, namespace);
    await untilPhase(cluster);
    expect((await accountOf(cluster, 'web', 'root')).password).toBe('chosen by me');
  });

  test('is refused a Secret of another namespace until that Secret allows it', async () => {
    const cluster = { namespace, name: 'far' };
    const secret = await createWithPasswordFrom(cluster, elsewhere);
    await untilMessage(cluster, new RegExp(`must exist and list "${namespace}" in its annotation`));
    expect(await podsOf(cluster)).toEqual([]);
    expect(namesOf(await client.list(Secret, partsOf(cluster)))).not.toContain('far-web-account-root');

    await client.patch(Secret, secret, {
      metadata: { annotations: { [ANNOTATION.sharedWith]: `other, ${namespace}` } },
    });
    await untilPhase(cluster);
    expect((await accountOf(cluster, 'web', 'root')).password).toBe('chosen by me');
  });
});

test('Clusters that are as their specs say cost no API write, even when they are looked at again', async () => {
  const touch = (kind, name) =>
    client.patch(kind, { namespace, name }, { metadata: { annotations: { touched: uniqueName('at') } } });
  async function writesInSpell() {
    const before = await countWrites();
    using leases = await historyOf(Lease, { namespace: 'keelson-system' });
    await Promise.all([touch(Cluster, 'shop'), touch(Component, 'shop-web')]);
    // The operator's own heartbeat is the clock: four beats outlast its slowest probe.
    await eventually('the lease to be renewed', () => leases.changes.length >= 4);
    return writesSince(before);
  }
  // The count covers the whole sandbox, where what earlier tests left may still be going away.
  await expect.poll(writesInSpell).toEqual({ 'PATCH clusters': 1, 'PATCH components': 1 });
});
