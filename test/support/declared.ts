// Small addons that are all declaration: variables, files and references, with no action to run.
import { resolveCluster } from '../../src/controllers/cluster/resolve.ts';
import { suppliedOffline, surroundingsOf } from '../../src/controllers/component/inputs/offline.ts';
import { catalogueOf } from '../../src/controllers/definitions/catalogue.ts';

export const object = (kind: string, name: string, spec: object, metadata: object = {}) => ({
  apiVersion: kind === 'ParametersDefinition' ? 'parameters.kubeblocks.io/v1alpha1' : 'apps.kubeblocks.io/v1',
  kind,
  metadata: { name, ...metadata },
  spec,
});

export const definition = (name: string, spec: object = {}, metadata: object = {}) =>
  object(
    'ComponentDefinition',
    name,
    {
      podManagementPolicy: 'Parallel',
      runtime: {
        containers: [
          {
            name: 'main',
            image: 'declared',
            ports: [{ name: 'client', containerPort: 4000 }],
            volumeMounts: [
              { name: 'data', mountPath: '/data' },
              { name: 'config', mountPath: '/config' },
            ],
          },
        ],
      },
      services: [{ name: 'default', spec: { ports: [{ name: 'client', port: 4000 }] } }],
      systemAccounts: [{ name: 'root', initAccount: true }],
      ...spec,
    },
    metadata,
  );

/** `components` are by name. */
export const cluster = (name: string, components: Record<string, object>, metadata: object = {}) =>
  object(
    'Cluster',
    name,
    {
      terminationPolicy: 'Delete',
      componentSpecs: Object.entries(components).map(([component, spec]) => ({ name: component, ...spec })),
    },
    { namespace: 'default', ...metadata },
  );

export const configMap = (name: string, data: Record<string, string>, metadata: object = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'default', ...metadata },
  data,
});

export const secret = (name: string, texts: Record<string, string>, metadata: object = {}) => ({
  ...configMap(name, Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, btoa(text)])), metadata),
  kind: 'Secret',
});

export const sharedWith = (namespaces: string) => ({ annotations: { 'keelson.dev/shared-with': namespaces } });

/** An entry of `configs` whose template is the ConfigMap `template`. */
export const config = (template: string, more: object = {}) => ({
  name: 'config',
  volumeName: 'config',
  template,
  ...more,
});

/** The first component of the first Cluster among `objects`, with its inputs or why it has none. No API server is asked. */
export function supplied(objects, overrides = {}) {
  const catalogue = catalogueOf(objects.filter(({ kind }) => kind.endsWith('Definition')));
  const clusters = objects
    .filter(({ kind }) => kind === 'Cluster')
    .map((one) => {
      const resolved = resolveCluster(one, catalogue);
      if (!resolved.ok) throw new Error(resolved.problems.join('; '));
      return resolved.value;
    });
  const around = surroundingsOf(clusters, objects, catalogue, 'cluster.local');
  return suppliedOffline({ ...around, ...overrides }, clusters[0])[0];
}
