import { expect, test } from 'vitest';
import { resolveCluster } from '../cluster/resolve.ts';
import { catalogueOf } from '../definitions/catalogue.ts';
import { renderCluster } from '../render.ts';

const data = { name: 'data', spec: { resources: { requests: { storage: '1Gi' } } } };
const resolve = (template, component = {}, components = []) =>
  resolveCluster(
    {
      apiVersion: 'apps.kubeblocks.io/v1',
      kind: 'Cluster',
      metadata: { name: 'db', namespace: 'demo' },
      spec: {
        terminationPolicy: 'Delete',
        componentSpecs: [
          {
            name: 'zk',
            componentDef: 'zookeeper',
            replicas: 2,
            volumeClaimTemplates: [data],
            instances: [{ name: 'a', replicas: 2, ...template }],
            ...component,
          },
        ],
      },
    },
    catalogueOf([]),
    { components, claims: [] },
  );
const podsOf = (template) => renderCluster(resolve(template).value, 'local').filter(({ kind }) => kind === 'Pod');
const main = (fields) => ({ containers: [{ name: 'zookeeper', ...fields }] });

test('overrides merge by name, and a container that they add is confined', () => {
  const [{ spec }] = podsOf({
    podOverrides: {
      containers: [
        { name: 'extra', image: 'busybox' },
        { name: 'zookeeper', env: [{ name: 'POD_NAME', value: 'other' }] },
      ],
      volumes: [{ name: 'tmp', configMap: { name: 'mine' } }],
    },
  });
  expect(spec.containers.map(({ name }) => name)).toEqual(['zookeeper', 'extra']);
  expect(spec.containers[0].env).toContainEqual({ name: 'POD_NAME', value: 'other' });
  expect(spec.containers[0].env.length).toBeGreaterThan(1);
  expect(spec.containers[1].securityContext.capabilities).toEqual({ drop: ['ALL'] });
  expect(spec.volumes).toContainEqual({ name: 'tmp', configMap: { name: 'mine' } });
});

test.each([
  [{ hostNetwork: true }, 'forbids hostNetwork'],
  [{ hostPID: true }, 'forbids hostPID'],
  [main({ securityContext: { privileged: true } }), 'forbids privileged'],
  [main({ securityContext: { capabilities: { add: ['SYS_ADMIN'] } } }), 'forbids capabilities'],
  [main({ securityContext: { capabilities: { drop: [] } } }), 'forbids capabilities'],
  [main({ ports: [{ containerPort: 2181, hostPort: 2181 }] }), 'forbids hostPort'],
  [{ initContainers: [{ name: 'x', image: 'x', securityContext: { runAsUser: 0 } }] }, 'forbids running as root'],
  [{ securityContext: { seccompProfile: { type: 'Unconfined' } } }, 'forbids an Unconfined profile'],
  [{ volumes: [{ name: 'tmp', hostPath: { path: '/' } }] }, 'forbids hostPath volumes'],
  [{ volumes: [{ name: 'data', emptyDir: {} }] }, `"data" holds the member's data`],
  [{ priorityClassName: 'system-node-critical' }, 'priorityClassName'],
  [{ containers: [{ name: 'zookeper' }] }, 'there is no container "zookeper"'],
  [{ containers: 'all' }, 'is not in the shape'],
])('%j is refused', (podOverrides, problem) => {
  expect(resolve({ podOverrides }).problems).toEqual([expect.stringContaining(problem)]);
});

test('ids count from firstMemberId', () => {
  const ids = podsOf({ firstMemberId: 10 }).map(({ metadata }) => metadata.annotations['keelson.dev/member-id']);
  expect(ids).toEqual(['10', '11']);
});

test('members keep their ids and host names until they have left', () => {
  const template = { firstMemberId: 10, podOverrides: { subdomain: 'mine' } };
  const running = resolve(template).value.components.map(({ component }) => component);
  expect(resolve({ ...template, firstMemberId: 20 }, {}, running).problems[0]).toContain('firstMemberId must stay');
  expect(resolve(template, { instances: [] }, running).problems[0]).toContain('subdomain must stay');
  expect(resolve({ ...template, replicas: 0 }, {}, running).ok).toBe(true);
});
