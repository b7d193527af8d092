// Components of every built-in engine, resolved without a cluster.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Component } from '../../src/api/kinds.ts';
import { componentLabels } from '../../src/api/labels.ts';
import { summarise } from '../../src/api/problems.ts';
import { judge } from '../../src/cli/manifest-check.ts';
import { parseSource } from '../../src/cli/manifest-parse.ts';
import { suppliedOffline } from '../../src/controllers/component/inputs/offline.ts';
import { type Resolved, resolveComponent } from '../../src/controllers/component/resolve.ts';
import { catalogueOf } from '../../src/controllers/definitions/catalogue.ts';

const examples = join(import.meta.dirname, '../../examples');

/** What Stackable's example leaves out, and Keelson turns into parts of a pod. */
const STACKABLE_OPTIONS = `
apiVersion: zookeeper.stackable.tech/v1alpha1
kind: ZookeeperCluster
metadata: { name: all-options }
spec:
  image: { productVersion: 3.9.5 }
  clusterConfig:
    authentication: [{ authenticationClass: clients }]
    vectorAggregatorConfigMapName: aggregator
  servers:
    config: { logging: { enableVectorAgent: true } }
    roleGroups: { default: { replicas: 1 } }
---
apiVersion: zookeeper.stackable.tech/v1alpha1
kind: ZookeeperCluster
metadata: { name: their-image }
spec:
  image: { productVersion: 3.9.5, repo: registry.example }
  clusterConfig: { tls: { serverSecretClass: null } }
  servers: { roleGroups: { default: { replicas: 1 } } }
`;

/** Those of the manifests in examples. */
export function exampleComponents(): Resolved[] {
  const sources = readdirSync(examples)
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => ({ file, text: readFileSync(join(examples, file), 'utf8') }));
  const manifests = [...sources, { file: '', text: STACKABLE_OPTIONS }].flatMap((one) => parseSource(one).manifests);
  return judge(manifests, 'default').flatMap(({ subject, problems, resolved, around }) => {
    if (problems.length > 0) throw new Error(`${subject}: ${summarise(problems)}`);
    return resolved && around ? suppliedOffline(around, resolved) : [];
  });
}

/** One for each version of each definition, with its exporter if it has one. */
export function offeredComponents(): Resolved[] {
  const catalogue = catalogueOf([]);
  const { apiVersion, kind } = Component;
  const metadata = { name: 'db-main', namespace: 'default', labels: componentLabels('db', 'main') };
  const fields = { replicas: 3, disableExporter: false, resources: { limits: { cpu: '1', memory: '2Gi' } } };
  return [...catalogue.offers].flatMap(([compDef, { releases }]) =>
    releases.map(({ serviceVersion }) => {
      const spec = { compDef, serviceVersion, ...fields };
      const resolved = resolveComponent({ apiVersion, kind, metadata, spec }, catalogue);
      if (!resolved.ok) throw new Error(`${compDef} ${serviceVersion}: ${summarise(resolved.problems)}`);
      return resolved.value;
    }),
  );
}
