// Custom requests: the actions of an OpsDefinition, in pods of their own and in the members' containers.
import { beforeAll, expect, test } from 'vitest';
import { Pod } from '../../src/api/core.ts';
import { OpsDefinition } from '../../src/api/kinds.ts';
import { LABEL } from '../../src/api/labels.ts';
import { restricted } from '../../src/engines/built-in.ts';
import { claimsOf, createCluster, deleteCluster, untilPhase } from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { useDefinition, usePlainDefinition } from '../support/plain.ts';
import { deletePod, runInPod } from '../support/pods.ts';
import { requestsFor } from '../support/requests.ts';
import { client, uniqueName } from '../support/sandbox.ts';

const componentDef = usePlainDefinition(uniqueName('notes'), { systemAccounts: [{ name: 'root', initAccount: true }] });
const { pod, container } = restricted(1000);
const script =
  '[ -n "$KB_ACCOUNT_PASSWORD" ] && echo "$MEMBER $COLOUR $note" >>/data/log; echo "as $KB_ACCOUNT_PASSWORD $(tag)"; sleep $pause; exit $code';
const opsDefinitionName = useDefinition(OpsDefinition, uniqueName('write-note'), {
  componentInfos: [{ componentDefinitionName: componentDef, accountName: 'root' }],
  preConditions: [{ rule: { expression: '{{ ne .parameters.note "never" }}', message: 'that note is not wanted' } }],
  parametersSchema: {
    openAPIV3Schema: {
      required: ['note'],
      properties: {
        note: { type: 'string' },
        tag: { type: 'string', default: 'plain' },
        code: { type: 'integer', default: 0 },
        pause: { type: 'integer', default: 0 },
      },
    },
  },
  podInfoExtractors: [
    {
      name: 'each',
      podSelector: { multiPodSelectionPolicy: 'All' },
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
      env: [
        { name: 'MEMBER', valueFrom: { fieldPath: { fieldPath: '.metadata.name' } } },
        { name: 'COLOUR', valueFrom: { envRef: { envName: 'SHADE' } } },
      ],
    },
    { name: 'one', podSelector: {} },
  ],
  actions: [
    {
      name: 'append',
      workload: {
        type: 'Job',
        podInfoExtractorName: 'each',
        backoffLimit: 1,
        podSpec: {
          ...pod,
          terminationGracePeriodSeconds: 0,
          containers: [
            { ...container, name: 'append', image: 'docker.io/library/busybox:1.36', command: ['sh', '-c', script] },
          ],
        },
      },
    },
    {
      name: 'sign',
      exec: {
        podInfoExtractorName: 'one',
        command: ['sh', '-c', '[ -n "$KB_ACCOUNT_PASSWORD" ] && echo "$KB_COMP_NAME $1" >>/data/log', '-', '$(note)'],
      },
    },
  ],
});
const namespace = useNamespace('custom');
const cluster = { namespace, name: 'db' };
const requests = requestsFor(client, cluster);

const custom = (values) => {
  const parameters = Object.entries(values).map(([name, value]) => ({ name, value }));
  return { type: 'Custom', custom: { opsDefinitionName, components: [{ componentName: 'web', parameters }] } };
};
const takeLog = async (ordinal) =>
  (await runInPod({ namespace, name: `db-web-${ordinal}` }, ['sh', '-c', 'cat /data/log; rm /data/log']))
    .trim()
    .split('\n');

beforeAll(async () => {
  const volumeClaimTemplates = [{ name: 'data', spec: { resources: { requests: { storage: '1Gi' } } } }];
  const env = [{ name: 'SHADE', value: 'blue' }];
  await createCluster(cluster, {
    componentSpecs: [{ name: 'web', componentDef, replicas: 2, volumeClaimTemplates, env }],
  });
  await untilPhase(cluster);
});

test('runs each action once for each member that it selects, and a parameter stays text', async () => {
  const note = `it's $(KB_ACCOUNT_PASSWORD) \`id\``;
  expect((await requests.run(custom({ note }))).progress).toBe('2/2');
  expect(await takeLog(0)).toEqual([`db-web-0 blue ${note}`, `web ${note}`]);
  expect(await takeLog(1)).toEqual([`db-web-1 blue ${note}`]);
});

test.each([
  [{}, 'note is required'],
  [{ note: 'a', code: 'x' }, 'code: "x" is not allowed'],
  [{ note: 'a', PATH: '/data' }, 'has no parameter "PATH"'],
  [{ note: 'a', tag: '"; env; "' }, 'tag: becomes part of a script'],
  [{ note: 'never' }, 'that note is not wanted'],
])('refuses %j before anything runs', async (values, message) => {
  const status = await requests.run(custom(values), 'Failed');
  expect([status.message, status.startTimestamp]).toEqual([expect.stringContaining(message), undefined]);
});

test('fails once the attempts are used up, and goes no further', async () => {
  const { message } = await requests.run(custom({ note: 'a', code: '3' }), 'Failed');
  expect(message).toMatch(/^web: append: pod .* exited with code 3 \(Error\): as \*\*\* plain/);
  expect(await takeLog(0)).toEqual(['db-web-0 blue a', 'db-web-0 blue a']);
});

test('a pod that is deleted has used up an attempt', async () => {
  const name = await requests.make(custom({ note: 'a', pause: '600' }));
  for (const attempt of [0, 1]) {
    const { message } = await requests.says(name, new RegExp(`-${attempt} is running`));
    await deletePod({ namespace, name: /pod (\S+)/.exec(message)[1] });
  }
  expect((await requests.endsAs(name, 'Failed')).message).toMatch(/^web: append: pod .*-1 /);
});

test('cancelling ends the pod that is running', async () => {
  const name = await requests.make(custom({ note: 'a', pause: '600' }));
  await requests.says(name, /is running/);
  await requests.cancel(name);
  await requests.endsAs(name, 'Cancelled');
  await expect.poll(() => client.list(Pod, { namespace, labelSelector: `${LABEL.operationName}=${name}` })).toEqual([]);
});

test("the requests' pods do not keep the Cluster's volumes from being deleted", async () => {
  await deleteCluster(cluster);
  expect(await claimsOf(cluster)).toEqual([]);
});
