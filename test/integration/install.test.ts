// `keelson install` and `uninstall` against a real API server. The operator runs here, with the release's own account.
import pino from 'pino';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Claim, ConfigMap, Namespace, Pod, Role, Secret, Service } from '../../src/api/core.ts';
import { Cluster, Component, ComponentDefinition } from '../../src/api/kinds.ts';
import { Crd } from '../../src/cli/install-crds.ts';
import { Deployment, install, uninstall } from '../../src/cli/install-release.ts';
import { runControllers } from '../../src/controllers/run.ts';
import { Cache } from '../../src/kube/cache.ts';
import { connect } from '../../src/kube/connect.ts';
import { asReleaseIn } from '../support/chart-permissions.ts';
import { cluster, definition, secret } from '../support/declared.ts';
import { startControlPlane } from '../support/simulation.ts';

const stopping = new AbortController();
const warnings = [];
let plane, client, account, running;

const volumeClaimTemplates = [{ name: 'data', spec: { resources: { requests: { storage: '1Gi' } } } }];
const database = (namespace) => cluster('db', { main: { componentDef: 'plain', volumeClaimTemplates } }, { namespace });
const createNamespace = (name, labels?) =>
  client.create(Namespace, { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });

beforeAll(async () => {
  plane = await startControlPlane();
  client = plane.client;
  const deployments = new Cache(client, Deployment);
  deployments.onChange((current, previous) => {
    const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1 };
    if (!previous) void client.patch(Deployment, current.metadata, { status }, { subresource: 'status' });
  });
  await deployments.start(plane.signal);
  await createNamespace('unlisted');
  // The operator shares a namespace with a database, where an uninstall could do the most harm.
  await install({ kubeconfig: plane.kubeconfig, namespace: 'default', image: 'unused', watchNamespaces: 'default' });

  account = await connect({ kubeconfig: await asReleaseIn(plane.server, 'default') });
  const log = pino({ level: 'warn' }, { write: (line) => warnings.push(line) });
  const { signal } = stopping;
  running = runControllers({ client: account, log, namespaces: ['default'], clusterDomain: 'cluster.local', signal });
});
afterAll(async () => {
  stopping.abort();
  await running;
  await plane?.stop();
});

test('a confined operator runs the Clusters of its namespaces with no refusal, and leaves the others alone', async () => {
  await client.create(ComponentDefinition, definition('plain'));
  const unlisted = await client.create(Cluster, database('unlisted'));
  const { metadata } = await client.create(Cluster, database('default'));
  await expect.poll(async () => (await client.get(Cluster, metadata)).status?.phase).toBe('Running');
  expect(await client.get(Cluster, unlisted.metadata)).toEqual(unlisted);
  expect(warnings).toEqual([]);
});

test('the API server refuses it the other namespaces, and a way to more permissions', async () => {
  const namespace = 'unlisted';
  const everything = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
  const role = { apiVersion: Role.apiVersion, kind: Role.kind, metadata: { name: 'more' }, rules: everything };
  const attempts = [
    ...[Secret, ConfigMap, Pod, Claim, Cluster].flatMap((kind) => [
      () => account.list(kind),
      () => account.get(kind, { namespace, name: 'db' }),
      () => account.delete(kind, { namespace, name: 'db' }),
    ]),
    () => account.create(Secret, secret('new', {}, { namespace })),
    () => account.create(Role, role),
    () => account.delete(Crd, { name: 'clusters.apps.kubeblocks.io' }),
    () => account.delete(Namespace, { name: namespace }),
  ];
  for (const attempt of attempts) await expect(attempt(), String(attempt)).rejects.toMatchObject({ code: 403 });
});

test("the operator's own pod passes the restricted Pod Security level", async () => {
  await createNamespace('strict', { 'pod-security.kubernetes.io/enforce': 'restricted' });
  const { spec } = (await client.get(Deployment, { name: 'keelson' })).spec.template;
  const admit = (fields?) => {
    const metadata = { namespace: 'strict', name: 'keelson' };
    return client.create(
      Pod,
      { apiVersion: 'v1', kind: 'Pod', metadata, spec: { ...spec, ...fields } },
      { dryRun: true },
    );
  };
  await expect(admit({ securityContext: {} })).rejects.toThrow('violates PodSecurity');
  await expect(admit()).resolves.toBeDefined();
});

test('uninstalling removes the operator, and nothing that a database is made of or owned by', async () => {
  const kinds = [Namespace, Crd, ComponentDefinition, Cluster, Component, Pod, Claim, Secret, ConfigMap, Service];
  async function present() {
    const objects = (await Promise.all(kinds.map((kind) => client.list(kind)))).flat();
    return objects.filter(({ type }) => type !== 'helm.sh/release.v1').map(({ metadata }) => metadata);
  }
  const identities = (all) => all.map(({ name, uid, deletionTimestamp }) => ({ name, uid, deletionTimestamp }));
  const before = await present();
  expect(before.map(({ name }) => name)).toEqual(expect.arrayContaining(['db-main-0', 'data-db-main-0']));

  await uninstall({ kubeconfig: plane.kubeconfig, namespace: 'default' });
  expect(await client.list(Deployment)).toEqual([]);
  const after = await present();
  expect(identities(after)).toEqual(identities(before));
  // No garbage collector runs here. One would take whatever has lost its owner.
  const owners = after.flatMap(({ ownerReferences = [] }) => ownerReferences);
  expect(owners.filter((owner) => !after.some(({ uid }) => uid === owner.uid))).toEqual([]);
});
