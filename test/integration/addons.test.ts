// What an addon declares, followed through edits and upgrades by an operator that has only its chart's permissions.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as core from '../../src/api/core.ts';
import * as kinds from '../../src/api/kinds.ts';
import { createAuthority, issue } from '../../src/controllers/tls/x509.ts';
import { builtIn } from '../../src/engines/built-in.ts';
import { collectionPath } from '../../src/kube/paths.ts';
import { withChartPermissions } from '../support/chart-permissions.ts';
import { cluster, config, configMap, definition, object, secret, sharedWith } from '../support/declared.ts';
import { startSimulation } from '../support/simulation.ts';

const { ConfigMap, Pod, Role, RoleBinding, Secret, Service } = core;
const { Cluster, Component, ComponentDefinition, ComponentParameter, ShardingDefinition } = kinds;
const SKIP = { annotations: { 'apps.kubeblocks.io/skip-immutable-check': 'true' } };

let simulation;
let client;
beforeAll(async () => {
  simulation = await startSimulation(withChartPermissions);
  client = simulation.client;
});
afterAll(() => simulation?.stop());

async function apply(...objects) {
  for (const one of objects) await client.apply({ ...core, ...kinds }[one.kind], one);
}
const get = (kind, name) => client.get(kind, { name });
const dataOf = async (name) => (await get(ConfigMap, name))?.data;
const statusOf = async (kind, name) => (await get(kind, name))?.status;
const messageOf = async (name) => (await statusOf(Cluster, name))?.message;
const podsOf = (name) => client.list(Pod, { labelSelector: `app.kubernetes.io/instance=${name}` });
const uidsOf = async (name) => (await podsOf(name)).map(({ metadata }) => metadata.uid);
const passwordIn = async (name, key = 'password') => atob((await get(Secret, name)).data[key]);

async function running(name) {
  const { generation } = (await get(Cluster, name)).metadata;
  await expect.poll(() => statusOf(Cluster, name)).toMatchObject({ phase: 'Running', observedGeneration: generation });
}

async function run(name, main, others = {}) {
  await apply(cluster(name, { main: { componentDef: name, ...main }, ...others }));
  await running(name);
}

async function replaced(pod) {
  const { uid } = (await get(Pod, pod)).metadata;
  await client.delete(Pod, { name: pod });
  await expect.poll(async () => (await get(Pod, pod))?.metadata.uid ?? uid).not.toBe(uid);
  return get(Pod, pod);
}

describe('variables and files', () => {
  const members = { name: 'MEMBERS', valueFrom: { componentVarRef: { podNames: 'Required' } } };

  test('scaling restarts nothing, and a new pod is made after the files that name it', async () => {
    await apply(
      configMap('peers', { peers: '{{ .MEMBERS }}' }),
      definition('grown', { vars: [members], configs: [config('peers')] }),
    );
    await run('grown', { replicas: 2 });
    const before = await uidsOf('grown');

    const { resourceVersion } = await client.snapshot(Pod, {}, () => undefined);
    await run('grown', { replicas: 3 });
    const [files, variables] = [await get(ConfigMap, 'grown-main-config'), await get(ConfigMap, 'grown-main-env')];
    const all = 'grown-main-0,grown-main-1,grown-main-2';
    expect([files.data, variables.data]).toEqual([{ peers: all }, { MEMBERS: all }]);
    // One etcd numbers the writes to every kind.
    expect(Math.max(versionOf(files), versionOf(variables))).toBeLessThan(await firstAdded(resourceVersion));

    await run('grown', { replicas: 2 });
    expect(await dataOf('grown-main-config')).toEqual({ peers: 'grown-main-0,grown-main-1' });
    expect(await uidsOf('grown')).toEqual(before);
  });

  test('while a template is broken, members are replaced on the last good files and none is added', async () => {
    await apply(
      configMap('fragile', { peers: '{{ .MEMBERS }}' }),
      definition('fragile', { vars: [members], configs: [config('fragile', { restartOnFileChange: true })] }),
    );
    await run('fragile', {});
    await apply(configMap('fragile', { peers: '\n{{ .MEMBRES }}' }));
    await expect.poll(() => messageOf('fragile')).toContain('fragile/peers, line 2: there is no key "MEMBRES"');
    await apply(cluster('fragile', { main: { componentDef: 'fragile', replicas: 2 } }));
    await expect.poll(async () => (await statusOf(Component, 'fragile-main')).members).toHaveLength(2);
    await replaced('fragile-main-0');
    const during = await uidsOf('fragile');
    expect(during).toHaveLength(1);
    expect(await dataOf('fragile-main-config')).toEqual({ peers: 'fragile-main-0' });

    await apply(configMap('fragile', { peers: 'mended {{ .MEMBERS }}' }));
    await running('fragile');
    expect(await dataOf('fragile-main-config')).toEqual({ peers: 'mended fragile-main-0,fragile-main-1' });
    // The definition asks for a restart when this file changes.
    expect(await uidsOf('fragile')).not.toContain(during[0]);
  });

  test('an upgrade replaces no pod until the new templates can be had', async () => {
    await apply(configMap('old', { a: 'old' }), definition('early-1', { configs: [config('old')] }));
    await run('early', { componentDef: 'early-1' });
    const before = await uidsOf('early');
    await apply(
      definition('early-2', { configs: [config('new')] }),
      cluster('early', { main: { componentDef: 'early-2' } }),
    );
    await expect.poll(() => messageOf('early')).toContain('Waiting for ConfigMap default/new');
    expect(await uidsOf('early')).toEqual(before);
    await apply(configMap('new', { a: 'new' }));
    await running('early');
    expect(await uidsOf('early')).not.toEqual(before);
  });

  test("pods wait for a load balancer's address, and are told their node port", async () => {
    const services = [{ name: 'outer', serviceName: 'outer', spec: { type: 'LoadBalancer', ports: [{ port: 4000 }] } }];
    const vars = [
      { name: 'HOST', valueFrom: { serviceVarRef: { name: 'outer', host: 'Required', loadBalancer: 'Required' } } },
      { name: 'PORT', valueFrom: { serviceVarRef: { name: 'outer', port: { option: 'Required' } } } },
    ];
    await apply(definition('outer', { services, vars }), cluster('outer', { main: { componentDef: 'outer' } }));
    await expect.poll(() => messageOf('outer')).toMatch(/^Waiting for the service "outer".* the variable HOST/);
    expect(await podsOf('outer')).toEqual([]);

    const status = { loadBalancer: { ingress: [{ hostname: 'outer.example' }] } };
    const { spec } = await client.patch(Service, { name: 'outer-main-outer' }, { status }, { subresource: 'status' });
    await running('outer');
    expect(await dataOf('outer-main-env')).toEqual({ HOST: 'outer.example', PORT: String(spec.ports[0].nodePort) });
  });

  test("a variable follows another component's members, and its own pods stay", async () => {
    const valueFrom = { componentVarRef: { compDef: 'followed', podNames: 'Required' } };
    await apply(definition('followed'), definition('follower', { vars: [{ name: 'THEIRS', valueFrom }] }));
    await run('follower', {}, { other: { componentDef: 'followed' } });
    const before = await uidsOf('follower');
    await run('follower', {}, { other: { componentDef: 'followed', replicas: 2 } });
    await expect.poll(() => dataOf('follower-main-env')).toEqual({ THEIRS: 'follower-other-0,follower-other-1' });
    expect(await uidsOf('follower')).toEqual(expect.arrayContaining(before));
  });

  test("two components on the host's network get different ports", async () => {
    const hostNetwork = { containerPorts: [{ container: 'main', ports: ['client'] }] };
    const container = { name: 'main', port: { name: 'client', option: 'Required' } };
    const vars = [{ name: 'PORT', valueFrom: { hostNetworkVarRef: { container } } }];
    const onHost = { componentDef: 'hosted', network: { hostNetwork: true } };
    await apply(definition('hosted', { hostNetwork, vars }));
    await run('hosted', onHost, { other: onHost });
    const ports = (await podsOf('hosted')).map(({ spec }) => String(spec.containers[0].ports[0].hostPort));
    expect(ports).toEqual([(await dataOf('hosted-main-env')).PORT, (await dataOf('hosted-other-env')).PORT]);
    expect(new Set(ports).size).toBe(2);
  });
});

const versionOf = ({ metadata }) => Number(metadata.resourceVersion);

/** The version at which the first pod since `resourceVersion` was made. */
async function firstAdded(resourceVersion) {
  for await (const { type, object: pod } of client.watch(Pod, { resourceVersion }))
    if (type === 'ADDED') return versionOf(pod);
  throw new Error('no pod was made');
}

test('a password follows its policy under either name, and one is made without any', async () => {
  const systemAccounts = [
    { name: 'old', passwordGenerationPolicy: { length: 10, numDigits: 0, letterCase: 'UpperCases' } },
    { name: 'new', passwordConfig: { length: 8, numDigits: 8 } },
    { name: 'bare', initAccount: true },
  ];
  await apply(definition('guarded', { systemAccounts }));
  await run('guarded', {});
  expect(await passwordIn('guarded-main-account-old')).toMatch(/^[A-Z]{10}$/);
  expect(await passwordIn('guarded-main-account-new')).toMatch(/^\d{8}$/);
  expect(await passwordIn('guarded-main-account-bare')).toMatch(/^[A-Za-z\d]{16}$/);
});

test('a descriptor in another namespace serves once it and its Secret consent, and the password is in a Secret only', async () => {
  const there = { namespace: 'provider' };
  const descriptor = (metadata) =>
    object(
      'ServiceDescriptor',
      'meta',
      {
        serviceKind: 'etcd',
        serviceVersion: '3.5.0',
        host: { value: 'etcd.example' },
        auth: { password: { valueFrom: { secretKeyRef: { name: 'login', key: 'word' } } } },
      },
      { ...there, ...metadata },
    );
  await apply(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'provider' } },
    descriptor({}),
    secret('login', { word: 'sesame' }, there),
    definition('consumer', {
      serviceRefDeclarations: [
        { name: 'meta', serviceRefDeclarationSpecs: [{ serviceKind: 'etcd', serviceVersion: '^3' }] },
      ],
      vars: ['host', 'password'].map((name) => ({
        name,
        valueFrom: { serviceRefVarRef: { name: 'meta', [name]: 'Required' } },
      })),
    }),
    cluster('consumer', {
      main: { componentDef: 'consumer', serviceRefs: [{ name: 'meta', serviceDescriptor: 'meta', ...there }] },
    }),
  );
  await expect.poll(() => messageOf('consumer')).toContain('ServiceDescriptor provider/meta to exist and to list');
  await apply(descriptor(sharedWith('default')));
  await expect.poll(() => messageOf('consumer')).toContain('Secret provider/login to exist and to list');
  expect(await podsOf('consumer')).toEqual([]);

  await apply(secret('login', { word: 'sesame' }, { ...there, ...sharedWith('default') }));
  await running('consumer');
  expect(await dataOf('consumer-main-env')).toEqual({ host: 'etcd.example' });
  expect(await passwordIn('consumer-main-env', 'meta.password')).toBe('sesame');
  const open = await Promise.all([Pod, ConfigMap, Component, Cluster].map((kind) => client.list(kind)));
  expect(JSON.stringify(open)).not.toContain('sesame');

  await apply(secret('login', { word: 'rotated' }, { ...there, ...sharedWith('default') }));
  await expect.poll(() => passwordIn('consumer-main-env', 'meta.password')).toBe('rotated');
});

test.concurrent.for([
  ['provided', { name: 'UserProvided' }, 'secretRef', 'shared-with', 'signs-for'],
  ['signed', { name: 'KubeBlocks' }, 'authorityRef', 'signs-for', 'shared-with'],
] as const)('a certificate is %s by a Secret of another namespace only once that consents', async (row, { expect }) => {
  const [name, issuer, field, consent, other] = row;
  const ca = await createAuthority(name, 86_400);
  const { cert, key } = await issue(ca, { subject: name, names: [name], notAfter: Date.now() + 3_600_000 });
  const texts = {
    'ca.crt': ca.cert,
    ...(field === 'secretRef' ? { 'tls.crt': cert, 'tls.key': key } : { 'ca.key': ca.key }),
  };
  const ref = { namespace: 'kube-public', name };
  const annotated = (word) => secret(name, texts, { ...ref, annotations: { [`keelson.dev/${word}`]: 'default' } });
  const tls = { volumeName: 'tls', mountPath: '/tls', caFile: 'ca.crt', certFile: 'tls.crt', keyFile: 'tls.key' };
  const main = { componentDef: name, tls: true, issuer: { ...issuer, [field]: ref } };
  await apply(annotated(other), definition(name, { tls }), cluster(name, { main }));
  await expect
    .poll(() => messageOf(name))
    .toContain(`must exist and list "default" in its annotation keelson.dev/${consent}`);
  expect(await podsOf(name)).toEqual([]);
  await apply(annotated(consent));
  await expect.poll(() => statusOf(Cluster, name)).toMatchObject({ phase: 'Running' });
});

describe('an edited definition', () => {
  const withImage = (image, metadata?, more?) =>
    definition('fixed', { runtime: { containers: [{ name: 'main', image }] }, ...more }, metadata);
  const imagesOf = async (name) => (await podsOf(name)).map(({ spec }) => spec.containers[0].image);

  test('may change its description', async () => {
    await apply(withImage('first'));
    await run('fixed', {});
    await apply(withImage('first', {}, { description: 'reworded' }));
    await expect
      .poll(() => statusOf(ComponentDefinition, 'fixed'))
      .toMatchObject({ observedGeneration: 2, phase: 'Available' });
  });

  test('is otherwise unavailable to new Clusters, and says which field and what to do', async () => {
    await apply(withImage('second'));
    await expect.poll(() => statusOf(ComponentDefinition, 'fixed')).toMatchObject({ phase: 'Unavailable' });
    expect((await statusOf(ComponentDefinition, 'fixed')).message).toMatch(
      /^spec\.runtime\.containers\[0]\.image: cannot be changed.*skip-immutable-check/,
    );
    await apply(cluster('late', { main: { componentDef: 'fixed' } }));
    await expect.poll(() => messageOf('late')).toContain('ComponentDefinition fixed is unavailable');
  });

  test('leaves running Clusters healing and scaling on the earlier spec, also under a new operator', async () => {
    await simulation.restartOperator();
    await replaced('fixed-main-0');
    await run('fixed', { replicas: 2 });
    expect(await imagesOf('fixed')).toEqual(['first', 'first']);
    expect(await podsOf('late')).toEqual([]);
  });

  test('takes effect with the annotation', async () => {
    await apply(withImage('second', SKIP));
    await expect.poll(() => imagesOf('fixed')).toEqual(['second', 'second']);
    await running('late');
  });

  test('that gains a credential gives it to new pods', async () => {
    const vars = [{ name: 'WORD', valueFrom: { credentialVarRef: { name: 'root', password: 'Required' } } }];
    await apply(withImage('second', SKIP, { vars }));
    await expect.poll(() => podsOf('late')).toMatchObject([{ spec: { containers: [{ env: [{ name: 'WORD' }] }] } }]);
  });

  test('of a sharding is unavailable until the edit is undone', async () => {
    const sharding = (provisionStrategy) =>
      object('ShardingDefinition', 'split', { template: { compDef: 'fixed' }, provisionStrategy });
    const verdict = () => statusOf(ShardingDefinition, 'split');
    await apply(sharding('Serial'));
    await expect.poll(verdict).toMatchObject({ phase: 'Available' });
    await apply(sharding('Parallel'));
    await expect.poll(verdict).toMatchObject({ message: expect.stringContaining('spec.provisionStrategy: cannot be') });
    await apply(sharding('Serial'));
    await expect.poll(verdict).toMatchObject({ phase: 'Available' });
  });
});

describe('a file that stops being externalManaged', () => {
  const chart = (name, externalManaged, metadata?) =>
    definition(name, { configs: [config('tuning', { externalManaged })] }, metadata);
  const rules = (name, templateName = 'config') =>
    object('ParametersDefinition', name, {
      componentDef: name,
      templateName,
      fileName: 'a.properties',
      fileFormatConfig: { format: 'properties' },
    });
  const fileOf = async (name) => (await dataOf(`${name}-main-config`))['a.properties'];

  async function tuned(name, compDef) {
    await apply(configMap('tuning', { 'a.properties': 'size=1\n' }), chart(compDef, true), rules(compDef));
    await run(name, { componentDef: compDef });
    await client.patch(
      ComponentParameter,
      { name: `${name}-main` },
      { spec: { desired: { assignments: { size: '9' } } } },
    );
    await expect
      .poll(() => statusOf(ComponentParameter, `${name}-main`))
      .toMatchObject({ observedGeneration: 2, phase: 'Finished' });
    expect(await fileOf(name)).toBe('size=9\n');
    return uidsOf(name);
  }

  async function expectUntuned(name, before) {
    await expect.poll(() => fileOf(name)).toBe('size=1\n');
    await expect.poll(async () => (await uidsOf(name)).filter((uid) => !before.includes(uid))).toHaveLength(1);
    await running(name);
    expect((await get(ComponentParameter, `${name}-main`)).spec.desired.assignments).toEqual({});
  }

  test('under the same name loses its overrides, in the file and in the running pods', async () => {
    const before = await tuned('same', 'same');
    await apply(chart('same', false, SKIP));
    await expectUntuned('same', before);
  });

  test('in a new version loses them when the Cluster moves to it', async () => {
    const before = await tuned('moved', 'moved-1');
    await apply(chart('moved-2', false));
    await run('moved', { componentDef: 'moved-2' });
    await expectUntuned('moved', before);
  });

  test('is not one whose config has merely been renamed', async () => {
    await tuned('renamed', 'renamed-1');
    const configs = [config('tuning', { name: 'other', externalManaged: true })];
    await apply(definition('renamed-2', { configs }), rules('renamed-2', 'other'));
    await run('renamed', { componentDef: 'renamed-2' });
    await expect.poll(() => dataOf('renamed-main-other')).toEqual({ 'a.properties': 'size=9\n' });
  });

  test('is not one whose ParametersDefinition has merely gone missing', async () => {
    const before = await tuned('orphan', 'orphan');
    await client.delete(kinds.ParametersDefinition, { name: 'orphan' });
    await expect.poll(() => messageOf('orphan')).toContain('no ParametersDefinition is available');
    expect(await fileOf('orphan')).toBe('size=9\n');
    await apply(rules('orphan'));
    await running('orphan');
    expect([await fileOf('orphan'), await uidsOf('orphan')]).toEqual(['size=9\n', before]);
  });
});

describe('policyRules', () => {
  const asking = (name, resource, metadata?) =>
    definition(name, { policyRules: [{ apiGroups: [''], resources: [resource], verbs: ['get'] }] }, metadata);

  test("are granted to the pods' own account, and taken away with the rules", async () => {
    const name = 'kb-modest-main';
    await apply(definition('modest'));
    await run('modest', {});
    await apply(asking('modest', 'endpoints', SKIP));
    await expect.poll(() => get(Pod, 'modest-main-0')).toMatchObject({ spec: { serviceAccountName: name } });
    expect(await get(RoleBinding, name)).toMatchObject({ roleRef: { name }, subjects: [{ name }] });
    expect((await get(Role, name)).rules).toMatchObject([{ resources: ['endpoints'] }]);
    await apply(definition('modest', {}, SKIP));
    await expect.poll(() => get(Role, name)).toBeUndefined();
    expect(await get(RoleBinding, name)).toBeUndefined();
  });

  test("beyond the operator's own are refused by name, unless the Cluster brings an account", async () => {
    await apply(asking('greedy', 'limitranges'), cluster('greedy', { main: { componentDef: 'greedy' } }));
    await expect.poll(() => messageOf('greedy')).toMatch(/more than Keelson's installation allows.*limitranges/);
    expect([await get(Role, 'kb-greedy-main'), await podsOf('greedy')]).toEqual([undefined, []]);
    await run('greedy', { serviceAccountName: 'mine' });
  });

  test('that are refused in an upgrade cost no pod', async () => {
    const before = await uidsOf('greedy');
    await apply(cluster('greedy', { main: { componentDef: 'greedy' } }));
    await expect.poll(() => messageOf('greedy')).toContain("more than Keelson's installation allows");
    await run('greedy', { serviceAccountName: 'mine' });
    expect(await uidsOf('greedy')).toEqual(before);
  });
});

test('a new operator writes nothing to a settled Cluster while it reads the templates again', async () => {
  await apply(configMap('settled', { a: 'text' }), definition('settled', { configs: [config('settled')] }));
  await run('settled', {});
  const labelSelector = 'app.kubernetes.io/instance=settled';
  const versions = async () =>
    (await Promise.all([Component, Pod, ConfigMap].map((kind) => client.list(kind, { labelSelector }))))
      .flat()
      .map(versionOf);
  const before = await versions();
  await simulation.restartOperator();
  await run('newcomer', { componentDef: 'settled' });
  expect(await versions()).toEqual(before);
});

test("a new operator withdraws an older one's built-in definitions, but not somebody's copy", async () => {
  const former = (name) => builtIn('former', ComponentDefinition, name, definition(name).spec);
  const verdictOn = (name) => statusOf(ComponentDefinition, `${name}-keelson`);
  await apply(former('former'));
  const path = collectionPath(ComponentDefinition);
  await client.request({ method: 'POST', path, query: { fieldManager: 'somebody' }, body: former('copied') });
  await expect.poll(() => verdictOn('copied')).toMatchObject({ phase: 'Unavailable' });
  // While it runs, such a one may be the work of a newer operator that serves other namespaces.
  await expect.poll(() => verdictOn('former')).toMatchObject({ phase: 'Unavailable' });

  // The verdict's return shows that the new operator has decided about the copy.
  await client.patch(
    ComponentDefinition,
    { name: 'copied-keelson' },
    { status: { phase: 'Available' } },
    { subresource: 'status' },
  );
  await simulation.restartOperator();
  await expect.poll(() => get(ComponentDefinition, 'former-keelson')).toBeUndefined();
  await expect.poll(() => verdictOn('copied')).toMatchObject({ phase: 'Unavailable' });
});
