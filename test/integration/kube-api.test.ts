// The client and the ways to sign in, against a real API server.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ConfigMap, Event, Namespace, Pod, Service } from '../../src/api/core.ts';
import { connect } from '../../src/kube/connect.ts';
import { createRecorder } from '../../src/kube/events.ts';
import { exec } from '../../src/kube/exec.ts';
import { createLogger } from '../../src/kube/log.ts';
import { startApiServer, writeKubeconfig } from '../support/api-server.ts';

let server, client;
beforeAll(async () => {
  server = await startApiServer();
  client = await connect(server);
});
afterAll(() => server?.stop());

const objectOf = ({ apiVersion, kind }, metadata, rest = {}) => ({ apiVersion, kind, metadata, ...rest });
const map = (name, data = {}, metadata = {}) => objectOf(ConfigMap, { name, ...metadata }, { data });
const pod = (name) => objectOf(Pod, { name }, { spec: { containers: [{ name: 'main', image: 'none' }] } });

describe('reading', () => {
  test('a missing object is undefined', async () => {
    expect(await client.get(ConfigMap, { name: 'missing' })).toBeUndefined();
  });

  test('a list spans pages, and its items know their kind', async () => {
    const names = Array.from({ length: 1100 }, (_, i) => `paged-${String(i).padStart(4, '0')}`);
    const create = (name) =>
      client.create(ConfigMap, map(name, { text: 'é'.repeat(200) }, { labels: { set: 'paged' } }));
    await Promise.all(names.map(create));
    const items = await client.list(ConfigMap, { labelSelector: 'set=paged' });
    expect(items.map((item) => item.metadata.name)).toEqual(names);
    expect(items[1099]).toMatchObject({ apiVersion: 'v1', kind: 'ConfigMap', data: { text: 'é'.repeat(200) } });
  });

  test('more watches than one connection allows do not hold up other requests', async () => {
    const stop = new AbortController();
    const watched = await client.create(ConfigMap, map('watched'));
    const signals = Array.from({ length: 250 }, () => AbortSignal.any([stop.signal]));
    const watches = signals.map((signal) =>
      client.watch(ConfigMap, { fieldSelector: 'metadata.name=watched', signal }),
    );
    const firsts = await Promise.all(watches.map((watch) => watch.next()));
    expect(firsts.every(({ value }) => value.type === 'ADDED')).toBe(true);
    expect(await client.get(ConfigMap, watched.metadata)).toEqual(watched);
    stop.abort();
  });
});

describe('writing', () => {
  test("a second create and a stale replace are conflicts, in the server's words", async () => {
    const first = await client.create(ConfigMap, map('contested'));
    await expect(client.create(ConfigMap, map('contested'))).rejects.toMatchObject({
      code: 409,
      reason: 'AlreadyExists',
      message: 'configmaps "contested" already exists',
    });
    await client.replace(ConfigMap, { ...first, data: { by: 'one' } });
    await expect(client.replace(ConfigMap, first)).rejects.toMatchObject({ code: 409, reason: 'Conflict' });
  });

  test('each type of patch has its own meaning', async () => {
    const { metadata } = await client.create(Pod, pod('patched'));
    await client.patch(Pod, metadata, { metadata: { labels: { a: '1' } } });
    await client.patch(Pod, metadata, [{ op: 'add', path: '/metadata/labels/b', value: '2' }], { type: 'json' });
    await client.patch(
      Pod,
      metadata,
      { spec: { containers: [{ name: 'main', image: 'new' }] } },
      { type: 'strategic' },
    );
    const patched = await client.patch(Pod, metadata, { status: { message: 'hello' } }, { subresource: 'status' });
    expect(patched).toMatchObject({
      metadata: { labels: { a: '1', b: '2' } },
      spec: { containers: [{ image: 'new' }] },
      status: { message: 'hello' },
    });
  });

  test("apply takes a field back from another manager, drops what it no longer sets, and keeps the others'", async () => {
    const { metadata } = await client.apply(ConfigMap, map('applied', { ours: '1', dropped: '1' }));
    await client.request({
      method: 'PATCH',
      path: client.pathOf(ConfigMap, metadata),
      query: { fieldManager: 'someone' },
      headers: { 'content-type': 'application/merge-patch+json' },
      body: { data: { ours: 'edited', theirs: '1' } },
    });
    expect((await client.apply(ConfigMap, map('applied', { ours: '2' }))).data).toEqual({ ours: '2', theirs: '1' });
  });

  test('a dry run changes nothing', async () => {
    const kept = await client.create(ConfigMap, map('kept'));
    await client.create(ConfigMap, map('dry'), { dryRun: true });
    await client.apply(ConfigMap, map('dry'), { dryRun: true });
    await client.patch(ConfigMap, kept.metadata, { data: { a: '1' } }, { dryRun: true });
    await client.delete(ConfigMap, kept.metadata, { dryRun: true });
    expect(await client.get(ConfigMap, { name: 'dry' })).toBeUndefined();
    expect(await client.get(ConfigMap, kept.metadata)).toEqual(kept);
  });

  test('a guarded client reads, but neither writes nor execs once its guard says no', async () => {
    let held = true;
    const guarded = client.guardedBy(() => held);
    const { metadata } = await guarded.create(ConfigMap, map('guarded'));
    const queued = guarded.delete(ConfigMap, metadata);
    held = false;
    await expect(queued).rejects.toThrow('no longer holds the lease');
    await expect(exec(guarded, { name: 'any' }, { command: ['true'] })).rejects.toThrow('no longer holds the lease');
    expect(await guarded.get(ConfigMap, metadata)).toBeDefined();
  });

  test('an exec that is refused says why', async () => {
    await expect(exec(client, { name: 'absent' }, { command: ['true'] })).rejects.toMatchObject({
      code: 404,
      message: 'pods "absent" not found',
    });
  });

  test('an event is written once, however often it is recorded', async () => {
    const subject = await client.create(ConfigMap, map(`${'long.'.repeat(49)}name`));
    const { record } = createRecorder(client, createLogger('error'));
    for (const message of ['first', 'first', 'first', 'second']) record(subject, 'Warning', 'Tested', message);
    const messages = async () => {
      const events = await client.list(Event, { fieldSelector: `involvedObject.uid=${subject.metadata.uid}` });
      return events.map((event) => event.message).toSorted((a, b) => a.localeCompare(b));
    };
    await expect.poll(messages).toEqual(['first', 'second']);
  });
});

describe('deleting', () => {
  test('a precondition protects an object that was replaced or changed', async () => {
    const old = await client.create(ConfigMap, map('reused'));
    await client.delete(ConfigMap, old.metadata);
    const { metadata } = await client.create(ConfigMap, map('reused'));
    for (const precondition of [{ uid: old.metadata.uid }, { resourceVersion: old.metadata.resourceVersion }]) {
      await expect(client.delete(ConfigMap, metadata, precondition)).rejects.toMatchObject({ code: 409 });
    }
    expect(await client.delete(ConfigMap, metadata, { uid: metadata.uid })).toBeUndefined();
    expect(await client.delete(ConfigMap, metadata, { uid: metadata.uid })).toBeUndefined();
  });

  test.each([
    ['an unscheduled pod', Pod, pod('unscheduled'), false],
    ['a pod on a node', Pod, { ...pod('placed'), spec: { ...pod('').spec, nodeName: 'node' } }, true],
    ['a service', Service, objectOf(Service, { name: 'service' }, { spec: { clusterIP: 'None' } }), false],
    ['an object with a finalizer', ConfigMap, map('held', {}, { finalizers: ['example.com/hold'] }), true],
    ['a namespace', Namespace, objectOf(Namespace, { name: 'doomed' }), true],
  ])('deleting %s returns it only if it still exists', async (_, kind, object, remains) => {
    const { metadata } = await client.create(kind, object);
    const answer = await client.delete(kind, metadata);
    expect(answer !== undefined).toBe(remains);
    expect(answer).toEqual(await client.get(kind, metadata));
  });

  test('an empty name never reaches the collection', async () => {
    await expect(client.delete(ConfigMap, { name: '' })).rejects.toThrow('"" is not a valid name for a ConfigMap');
  });
});

describe('signing in', () => {
  const inDirectory = (name) => join(server.directory, name);
  const token = () => readFileSync(inDirectory('tokens.csv'), 'utf8').split(',')[0];
  const connectAs = (user, cluster = {}) => {
    const base = { server: `https://127.0.0.1:${server.port}`, 'certificate-authority': 'cert.pem' };
    return connect({ kubeconfig: writeKubeconfig(inDirectory('other'), { ...base, ...cluster }, user) });
  };
  const whoIs = async (other) => {
    const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
    const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
    return (await (await other).request({ method: 'POST', path, body })).status.userInfo.username;
  };

  test("a client certificate's paths are relative to the kubeconfig", async () => {
    expect(await whoIs(connectAs({ 'client-certificate': 'cert.pem', 'client-key': 'key.pem' }))).toBe('certified');
  });

  test('a token file is read again when its token is rejected', async () => {
    writeFileSync(inDirectory('token'), 'expired\n');
    const other = await connectAs({ tokenFile: 'token' });
    await expect(whoIs(other)).rejects.toMatchObject({ code: 401 });
    writeFileSync(inDirectory('token'), `${token()}\n`);
    expect(await whoIs(other)).toBe('admin');
  });

  test('a credential plugin runs once for many requests, and is told what to print', async () => {
    const script = `echo "$KUBERNETES_EXEC_INFO" >>"$1"; echo '{"status": {"token": "${token()}"}}'`;
    writeFileSync(inDirectory('plugin'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const apiVersion = 'client.authentication.k8s.io/v1';
    const other = await connectAs({ exec: { apiVersion, command: './plugin', args: [inDirectory('runs')] } });
    expect(await Promise.all([whoIs(other), whoIs(other)])).toEqual(['admin', 'admin']);
    expect(await whoIs(other)).toBe('admin');
    expect(JSON.parse(readFileSync(inDirectory('runs'), 'utf8'))).toMatchObject({ apiVersion, kind: 'ExecCredential' });
  });

  test('a missing plugin is named, with its hint', async () => {
    const other = connectAs({ exec: { command: 'no-such-plugin', installHint: 'Install it first.' } });
    await expect(whoIs(other)).rejects.toThrow(/plugin "no-such-plugin" failed: .*ENOENT\nInstall it first/);
  });

  test("the server's certificate is checked, against tls-server-name if given, unless the kubeconfig says not to", async () => {
    const user = { token: token() };
    const untrusted = { 'certificate-authority': undefined };
    expect(await whoIs(connectAs(user, { 'tls-server-name': 'api.test' }))).toBe('admin');
    await expect(whoIs(connectAs(user, { 'tls-server-name': 'other.test' }))).rejects.toThrow('does not match');
    await expect(whoIs(connectAs(user, untrusted))).rejects.toThrow('self-signed certificate');
    expect(await whoIs(connectAs(user, { ...untrusted, 'insecure-skip-tls-verify': true }))).toBe('admin');
  });

  test('a client keeps its process alive for a request, and not after it', async () => {
    const script = `
      const { connect } = await import(process.argv[1]);
      const client = await connect({ kubeconfig: process.argv[2] });
      for (const path of ['/livez', '/readyz']) console.log(await client.requestText({ path }));`;
    const module = new URL('../../src/kube/connect.ts', import.meta.url).href;
    const args = ['--input-type=module', '-e', script, module, server.kubeconfig];
    expect((await promisify(execFile)(process.execPath, args)).stdout).toBe('ok\nok\n');
  });
});
