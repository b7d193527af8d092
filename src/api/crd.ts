// Turns a served kind's schema into its CustomResourceDefinition.
import * as z from 'zod';
import { LABEL } from './labels.ts';
import type { Served } from './served.ts';

type JsonSchema = Record<string, unknown>;

export function crdOf({ kind, schema, shortName, columns, wideColumns = {} }: Served) {
  const [group, version] = kind.apiVersion.split('/');
  const root = z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input', reused: 'inline' });
  const printed = (paths: Served['columns'], priority: number) =>
    Object.entries(paths).map(([name, jsonPath]) => ({ name, jsonPath, type: 'string', priority }));
  const open = structural(root);
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${kind.plural}.${group}`, labels: { [LABEL.managedBy]: 'keelson' } },
    spec: {
      group,
      scope: kind.namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind: kind.kind,
        plural: kind.plural,
        singular: kind.kind.toLowerCase(),
        shortNames: shortName ? [shortName].flat() : undefined,
        categories:
          kind.kind === 'Cluster'
            ? ['kubeblocks', 'all']
            : group?.endsWith('.kubeblocks.io')
              ? ['kubeblocks']
              : undefined,
      },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [
            ...printed(columns, 0),
            { name: 'AGE', jsonPath: '.metadata.creationTimestamp', type: 'date' },
            ...printed(wideColumns, 1),
          ],
          schema: {
            openAPIV3Schema: {
              ...open,
              required: ['spec'],
              properties: { ...(open.properties as object), metadata: { type: 'object' } },
            },
          },
        },
      ],
    },
  };
}

/** Kubernetes takes only "structural" schemas: every node has one type, and says whether unknown fields are kept. */
function structural(schema: JsonSchema): JsonSchema {
  const { properties = {}, additionalProperties, items, propertyNames: _, anyOf: __, ...node } = schema;
  if (node['x-kubernetes-int-or-string']) return node;
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
  if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
  if (items) return { ...node, items: structural(items as JsonSchema) };

  const fields = Object.entries(properties as Record<string, JsonSchema>);
  if (fields.length > 0)
    return { ...node, properties: Object.fromEntries(fields.map(([name, field]) => [name, structural(field)])) };
  if (additionalProperties && Object.keys(additionalProperties).length > 0) {
    return { ...node, additionalProperties: structural(additionalProperties as JsonSchema) };
  }
  return node.type === undefined || node.type === 'object'
    ? { ...node, 'x-kubernetes-preserve-unknown-fields': true }
    : node;
}
