// How a Cluster's spec turns into pods: topologies and their orders, versions and instance templates.
import { describe, expect, test } from 'vitest';
import { Pod } from '../../src/api/core.ts';
import { Cluster, ClusterDefinition, ComponentVersion } from '../../src/api/kinds.ts';
import { LABEL } from '../../src/api/labels.ts';
import { isReady } from '../../src/api/pod-state.ts';
import {
  changeComponent,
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
import { historyOf, isDeletion } from '../support/history.ts';
import { useNamespace } from '../support/namespace.ts';
import { useDefinition, usePlainDefinition } from '../support/plain.ts';
import { runInPod } from '../support/pods.ts';
import { client, uniqueName } from '../support/sandbox.ts';

const componentDef = usePlainDefinition(uniqueName('web'));
const release = (serviceVersion, tag) => ({
  name: serviceVersion,
  serviceVersion,
  images: { web: `docker.io/library/busybox:${tag}` },
});
const versionsOf = (...releases) => ({
  releases,
  compatibilityRules: [{ compDefs: [componentDef], releases: releases.map(({ name }) => name) }],
});
const releases = [release('1.9.0', '1.35'), release('1.10.0', '1.36')];
useDefinition(ComponentVersion, componentDef, versionsOf(...releases));

const slots = (...names) => names.map((name) => ({ name, compDef: componentDef }));
const orders = {
  provision: ['store', 'cache,proxy'],
  update: ['proxy', 'store', 'cache'],
  terminate: ['cache', 'proxy', 'store'],
};
const clusterDef = useDefinition(ClusterDefinition, uniqueName('stack'), {
  topologies: [
    { name: 'alone', default: true, components: slots('store') },
    { name: 'full', components: slots('cache', 'proxy', 'store'), orders },
  ],
});
const namespace = useNamespace('topology');

describe('a topology', () => {
  const cluster = { namespace, name: 'stack' };

  /** Each stage of an order must have `finished` before any pod of the next one has `begun`. */
  async function expectOrder(order, { act, begun, finished }) {
    using pods = await historyOf(Pod, partsOf(cluster));
    await act();
    const indexOf = async (component, matches) => {
      const isIt = (change) => change.object.metadata.labels[LABEL.component] === component && matches(change);
      return pods.changes.indexOf(await pods.first(`a change to ${component}`, isIt));
    };
    const stages = order.map((stage) => stage.split(','));
    for (const [index, stage] of stages.slice(1).entries()) {
      const ends = await Promise.all(stages[index].map((component) => indexOf(component, finished)));
      const starts = await Promise.all(stage.map((component) => indexOf(component, begun)));
      expect(Math.max(...ends), `${order[index]} before ${stage}`).toBeLessThan(Math.min(...starts));
    }
  }

  test('is created in its provision order', () =>
    expectOrder(orders.provision, {
      act: async () => {
        const componentSpecs = ['cache', 'proxy', 'store'].map((name) => ({ name }));
        await createCluster(cluster, { clusterDef, topology: 'full', componentSpecs });
        await untilPhase(cluster);
      },
      begun: ({ type }) => type === 'ADDED',
      finished: ({ object }) => isReady(object),
    }));

  test('is changed in its update order', () =>
    expectOrder(orders.update, {
      act: async () => {
        await editCluster(cluster, ({ componentSpecs }) => {
          for (const spec of componentSpecs) spec.env = [{ name: 'EDITION', value: 'second' }];
        });
        await untilPhase(cluster);
      },
      begun: isDeletion,
      finished: ({ object }) => isReady(object) && object.spec.containers[0].env?.length,
    }));

  test('is deleted in its terminate order', () =>
    expectOrder(orders.terminate, {
      act: () => deleteCluster(cluster),
      begun: isDeletion,
      finished: ({ type }) => type === 'DELETED',
    }));

  test('is the default one unless named, and an unknown name is told the choices', async () => {
    const unnamed = { namespace, name: 'unnamed' };
    await createCluster(unnamed, { clusterDef });
    await untilPhase(unnamed);
    expect(namesOf(await podsOf(unnamed))).toEqual(['unnamed-store-0']);

    const unknown = { namespace, name: 'unknown' };
    await createCluster(unknown, { clusterDef, topology: 'huge' });
    await untilMessage(unknown, /spec\.topology: .* has no topology "huge"; choose alone or full/);
    await client.delete(Cluster, unknown);
  });
});

test('the highest version is chosen, and kept until the spec names another', async () => {
  const cluster = { namespace, name: 'versions' };
  const running = async () => {
    const [{ metadata, spec }] = await podsOf(cluster);
    return [metadata.labels[LABEL.serviceVersion], spec.containers[0].image.split(':')[1]];
  };
  await createCluster(cluster, { componentSpecs: [{ name: 'web', componentDef: `^${componentDef}$` }] });
  await untilPhase(cluster);
  expect(await running()).toEqual(['1.10.0', '1.36']);

  const before = await incarnationsOf(cluster);
  const name = componentDef;
  await client.patch(ComponentVersion, { name }, { spec: versionsOf(...releases, release('2.0.0', '1.37')) });
  await expect
    .poll(async () => (await client.get(ComponentVersion, { name })).status.serviceVersions)
    .toContain('2.0.0');
  await changeComponent(cluster, { labels: { seen: 'again' } });
  expect(await incarnationsOf(cluster)).toEqual(before);

  await changeComponent(cluster, { serviceVersion: '2.0.0' });
  expect(await running()).toEqual(['2.0.0', '1.37']);
});

test('an instance template changes its own pods and no others', async () => {
  const cluster = { namespace, name: 'mixed' };
  const size = (value) => [{ name: 'SIZE', value }];
  const large = { name: 'large', replicas: 1, env: size('large'), serviceVersion: '1.9.0', labels: { tier: 'gold' } };
  const web = {
    name: 'web',
    componentDef,
    serviceVersion: '1.10.0',
    replicas: 3,
    env: size('small'),
    instances: [large],
  };
  const sizeIn = (name) => runInPod({ namespace, name }, ['sh', '-c', 'printf %s "$SIZE"']);
  await createCluster(cluster, { componentSpecs: [web] });
  await untilPhase(cluster);

  const pods = await podsOf(cluster);
  expect(pods.map(({ metadata: { name, labels } }) => [name, labels.tier, labels[LABEL.serviceVersion]])).toEqual([
    ['mixed-web-0', undefined, '1.10.0'],
    ['mixed-web-1', undefined, '1.10.0'],
    ['mixed-web-large-0', 'gold', '1.9.0'],
  ]);
  expect(await Promise.all(namesOf(pods).map(sizeIn))).toEqual(['small', 'small', 'large']);

  const { 'mixed-web-large-0': _, ...plain } = await incarnationsOf(cluster);
  await changeComponent(cluster, { instances: [{ ...large, env: size('huge') }] });
  expect(await sizeIn('mixed-web-large-0')).toBe('huge');
  expect(await incarnationsOf(cluster)).toMatchObject(plain);
});
