// Caches against a real API server, through a relay that can cut or stall their connection.
import { once } from 'node:events';
import { connect as connectTcp, createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ConfigMap, Namespace } from '../../src/api/core.ts';
import { Cache } from '../../src/kube/cache.ts';
import { connect } from '../../src/kube/connect.ts';
import { telemetry } from '../../src/kube/telemetry.ts';
import { startApiServer, writeKubeconfig } from '../support/api-server.ts';

let server, client;
beforeAll(async () => {
  // Without the watch cache the history of config maps is etcd's own, which a test can compact.
  server = await startApiServer(['--watch-cache-sizes=configmaps#0']);
  client = await connect(server);
});
afterAll(() => server?.stop());

async function startRelay() {
  const pairs = new Set();
  let open = true;
  const listener = createServer((near) => {
    if (!open) return near.destroy();
    const far = connectTcp(server.port, '127.0.0.1');
    pairs.add({ near, far });
    near.on('error', () => far.destroy()).pipe(far);
    far.on('error', () => near.destroy()).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const kubeconfig = writeKubeconfig(
    join(server.directory, 'relayed'),
    { server: `https://127.0.0.1:${listener.address().port}`, 'certificate-authority': 'cert.pem' },
    { 'client-certificate': 'cert.pem', 'client-key': 'key.pem' },
  );
  const relayed = await connect({ kubeconfig });
  onTestFinished(() => {
    relayed.close();
    listener.close();
  });
  return {
    client: relayed,
    cut() {
      open = false;
      for (const { near } of pairs) near.resetAndDestroy();
      pairs.clear();
    },
    mend: () => void (open = true),
  };
}

let namespaces = 0;
async function newNamespace() {
  const namespace = `test-${++namespaces}`;
  await client.create(Namespace, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  const put = (name, value, labels = {}) =>
    client.apply(ConfigMap, {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace, name, labels },
      data: { value },
    });
  return { namespace, put, remove: (name) => client.delete(ConfigMap, { namespace, name }) };
}

/** A running cache, and its changes as `name: previous>current`. */
async function follow(from, options, kind = ConfigMap) {
  const stop = new AbortController();
  const lists = [];
  const countList = (verb, listed, code) => verb === 'list' && code === 200 && lists.push(listed);
  telemetry.on('request', countList);
  onTestFinished(() => {
    stop.abort();
    telemetry.off('request', countList);
  });
  const cache = new Cache(from, kind, options);
  await cache.start(stop.signal);
  const changes = [];
  cache.onChange((current, previous) => {
    changes.push(
      `${(current ?? previous).metadata.name}: ${previous?.data?.value ?? ''}>${current?.data?.value ?? ''}`,
    );
  });
  return { cache, changes, lists };
}

const names = (objects) => objects.map((object) => object.metadata.name).toSorted((a, b) => a.localeCompare(b));

test('a cache holds what its namespaces and selector match, trimmed and indexed', async () => {
  const [one, two, other] = [await newNamespace(), await newNamespace(), await newNamespace()];
  const ours = { ours: 'yes' };
  await Promise.all([one.put('a', 'x', ours), two.put('b', 'x', ours), other.put('c', 'x', ours), one.put('d', 'x')]);
  const { cache } = await follow(client, {
    namespaces: [one.namespace, two.namespace],
    labelSelector: 'ours',
    trim: (object) => ({ ...object, metadata: { ...object.metadata, labels: undefined } }),
    indexes: { value: (object) => [object.data.value] },
  });
  expect(names(cache.byIndex('value', 'x'))).toEqual(['a', 'b']);
  const { metadata } = cache.get({ namespace: one.namespace, name: 'a' });
  expect([metadata.managedFields, metadata.labels]).toEqual([undefined, undefined]);

  await one.put('a', 'y', ours);
  await two.put('b', 'x');
  await expect.poll(() => names(cache.byIndex('value', 'x'))).toEqual([]);
  expect(names(cache.byIndex('value', 'y'))).toEqual(['a']);
  expect(names(cache.list())).toEqual(['a']);
});

test('a listener that throws stops neither the watch nor the other listeners', async () => {
  const { namespace, put } = await newNamespace();
  const errors = [];
  const { cache, changes } = await follow(client, { namespaces: [namespace], onError: (error) => errors.push(error) });
  cache.onChange(() => JSON.parse('{'));
  await put('a', '1');
  await put('a', '2');
  await expect.poll(() => changes).toEqual(['a: >1', 'a: 1>2']);
  expect(errors).toHaveLength(2);
});

test('after a reset the watch resumes, missing nothing and listing nothing', async () => {
  const { namespace, put, remove } = await newNamespace();
  const relay = await startRelay();
  const { changes, lists } = await follow(relay.client, { namespaces: [namespace] });
  await put('a', '1');
  await expect.poll(() => changes).toHaveLength(1);
  relay.cut();
  await put('a', '2');
  await remove('a');
  relay.mend();
  await expect.poll(() => changes).toEqual(['a: >1', 'a: 1>2', 'a: 2>']);
  expect(lists).toHaveLength(1);
});

test('after compaction the cache lists again, and reports only the differences', async () => {
  const { namespace, put, remove } = await newNamespace();
  await Promise.all(['changed', 'removed', 'same'].map((name) => put(name, '1')));
  const relay = await startRelay();
  const { changes, lists } = await follow(relay.client, { namespaces: [namespace] });
  relay.cut();
  await put('changed', '2');
  await put('changed', '3');
  await remove('removed');
  await server.compact((await put('added', '1')).metadata.resourceVersion);
  relay.mend();
  await expect.poll(() => changes).toEqual(['removed: 1>', 'added: >1', 'changed: 1>3']);
  expect(lists).toHaveLength(2);
});

test('our own writes show at once, and a late watch neither undoes nor repeats them', async () => {
  const { namespace, put, remove } = await newNamespace();
  const relay = await startRelay();
  const { cache, changes } = await follow(relay.client, { namespaces: [namespace] });
  relay.cut();
  const old = await put('a', '1');
  cache.remember(await put('a', '2'));
  const doomed = await put('b', '1');
  cache.remember(doomed);
  await remove('b');
  cache.forget(doomed);
  expect(names(cache.list())).toEqual(['a']);

  await put('last', '1');
  relay.mend();
  await expect.poll(() => changes.at(-1)).toBe('last: >1');
  cache.remember(old);
  cache.remember(doomed);
  expect(changes).toEqual(['a: >2', 'b: >1', 'b: 1>', 'last: >1']);
});

test('the pages of a list show one moment, whatever is written between them', async () => {
  const { namespace, put } = await newNamespace();
  await Promise.all(['a', 'b', 'c'].map((name) => put(name, 'old')));
  const between = async (action) => {
    const pager = await connect(server);
    const request = pager.request.bind(pager);
    let pages = 0;
    pager.request = async (page) => {
      if (++pages === 2) await action();
      return request(page);
    };
    return (await pager.list(ConfigMap, { namespace, pageSize: 1 })).map((item) => item.data.value);
  };
  expect(await between(() => put('c', 'new'))).toEqual(['old', 'old', 'old']);
  const changeAndCompact = async () => server.compact((await put('a', 'new')).metadata.resourceVersion);
  expect(await between(changeAndCompact)).toEqual(['new', 'old', 'new']);
});

test('caches outlive the API server, and one that starts while it is down waits for it', async () => {
  const { namespace, put } = await newNamespace();
  const errors = [];
  const maps = await follow(client, { namespaces: [namespace] });
  const spaces = await follow(client, {}, Namespace);
  const late = Promise.withResolvers();
  await server.restart(async () => {
    late.resolve(follow(client, { namespaces: [namespace], onError: (error) => errors.push(error.message) }));
    await expect.poll(() => errors[0]).toContain('cannot reach the API server at https://127.0.0.1');
  });
  await put('a', '1');
  const added = await newNamespace();
  await expect.poll(() => maps.changes).toEqual(['a: >1']);
  await expect.poll(() => spaces.changes).toEqual([`${added.namespace}: >`]);
  const { cache } = await late.promise;
  await expect.poll(() => names(cache.list())).toEqual(['a']);
});

test('a cache that is stopped before it is full does not claim to be', async () => {
  const relay = await startRelay();
  relay.cut();
  const stop = new AbortController();
  const cache = new Cache(relay.client, ConfigMap, { onError: () => stop.abort(new Error('stopped')) });
  await expect(cache.start(stop.signal)).rejects.toThrow('stopped');
});
