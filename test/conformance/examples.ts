// Turns each example Cluster into its pods, files and Services, and has the API server check every one of them.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as core from '../../src/api/core.ts';
import type { KubeObject } from '../../src/api/kind.ts';
import { Cluster, ServiceDescriptor } from '../../src/api/kinds.ts';
import { ANNOTATION } from '../../src/api/labels.ts';
import { messageOf, summarise } from '../../src/api/problems.ts';
import { parseSource } from '../../src/cli/manifest-parse.ts';
import { resolveCluster } from '../../src/controllers/cluster/resolve.ts';
import { surroundingsOf } from '../../src/controllers/component/inputs/offline.ts';
import type { Catalogue } from '../../src/controllers/definitions/catalogue.ts';
import { renderCluster } from '../../src/controllers/render.ts';
import type { Client } from '../../src/kube/client.ts';
import { collectionPath } from '../../src/kube/paths.ts';

const DOMAIN = 'cluster.local';
const CHECKED = [core.Pod, core.Claim, core.Service, core.ConfigMap, core.Role];

export interface Example {
  readonly chart: string;
  /** Relative to `examples`. */
  readonly file: string;
  readonly object: KubeObject;
  /** Why the API server refuses it: it has fields that the API no longer does. */
  readonly outdated?: string;
}

/** Every Cluster, ServiceDescriptor, ConfigMap and Secret among the examples, as the API server would store it. */
export async function examplesIn(client: Client, checkout: string): Promise<Example[]> {
  const root = join(checkout, 'examples');
  const examples: Example[] = [];
  for (const file of globSync('*/**/*.yaml', { cwd: root }).toSorted()) {
    for (const { value } of parseSource({ file, text: readFileSync(join(root, file), 'utf8') }).manifests) {
      const kind = [Cluster, ServiceDescriptor, core.ConfigMap, core.Secret].find((one) => one.kind === value?.kind);
      if (!kind) continue;
      const example = { chart: file.split('/')[0], file, object: value };
      examples.push(
        await dryRun(client, kind, value).then(
          (object) => ({ ...example, object }),
          async (error) => ({
            ...example,
            outdated: messageOf(error).replace(/^.*strict decoding error: /, ''),
            // What is left of it can still be what another example refers to.
            object: await dryRun(client, kind, value, 'Ignore').catch(() => value),
          }),
        ),
      );
    }
  }
  return examples;
}

const namespaces = new Set(['default']);

/** As kubectl does, it has unknown fields refused. */
async function dryRun(client: Client, kind, body, fieldValidation = 'Strict'): Promise<KubeObject> {
  const { namespace = 'default' } = body.metadata;
  if (!namespaces.has(namespace))
    await client.apply(core.Namespace, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  namespaces.add(namespace);
  const query = { dryRun: 'All', fieldValidation };
  return client.request({ method: 'POST', path: collectionPath(kind, namespace), query, body });
}

export interface Installed {
  readonly client: Client;
  readonly catalogue: Catalogue;
  readonly templates: readonly KubeObject[];
  readonly examples: readonly Example[];
}

export interface Result {
  readonly failure?: string;
  /** What had to be changed first, as when the example names something that its own checkout does not have. */
  readonly adjustments: readonly string[];
}

/** What it refers to is taken from the other examples, the nearest of that name. */
export async function tryExample(
  { client, catalogue, templates, examples }: Installed,
  example: Example,
): Promise<Result> {
  const adjustments: string[] = [];
  const { restore, ...spec } = example.object.spec;
  if (restore) adjustments.push("Keelson refuses to restore an addon's backup, so spec.restore was left out");
  const resolved = resolveOffered({ ...example.object, spec }, catalogue, adjustments);
  if (!resolved.ok) return { adjustments, failure: summarise(resolved.problems) };

  const nearness = ({ chart, file }: Example) => Number(chart === example.chart) + Number(file === example.file);
  const others = examples.toSorted((a, b) => nearness(a) - nearness(b)).map(({ object }) => object);
  const referred = JSON.stringify(example.object.spec);
  const clusters = others
    .filter(({ kind, metadata }) => kind === Cluster.kind && referred.includes(`"cluster":"${metadata.name}"`))
    .flatMap((object) => resolveOffered(object, catalogue, []).value ?? []);
  const present = [...templates, ...others.filter(({ kind }) => kind !== Cluster.kind)];
  const manifests = [...present, ...misplaced(example.object, present, adjustments)];
  try {
    const around = surroundingsOf([...clusters, resolved.value], manifests, catalogue, DOMAIN);
    const objects = renderCluster(resolved.value, DOMAIN, around);
    for (const object of objects) {
      const kind = CHECKED.find((one) => one.kind === object.kind);
      if (kind) await dryRun(client, kind, object);
    }
    return { adjustments, failure: danglingIn(objects, manifests) };
  } catch (error) {
    return { adjustments, failure: messageOf(error) };
  }
}

/** With the chart's default version in place of one that the chart has dropped. */
function resolveOffered(written, catalogue: Catalogue, adjustments: string[]) {
  const cluster = structuredClone(written);
  const first = resolveCluster(cluster, catalogue);
  for (const problem of first.ok ? [] : first.problems) {
    const [, index, version] =
      /^spec\.componentSpecs\[(\d+)]\.serviceVersion: (\S+) is not offered/.exec(problem) ?? [];
    if (!index) continue;
    delete cluster.spec.componentSpecs[index].serviceVersion;
    adjustments.push(`its chart has no version ${version}, so the default was used`);
  }
  return resolveCluster(cluster, catalogue);
}

/** Copies of the ConfigMaps and descriptors that it looks for in a namespace where no chart or example puts them. */
function misplaced({ metadata: { namespace: home }, spec }, present, adjustments: string[]): KubeObject[] {
  const wanted = (spec.componentSpecs ?? []).flatMap(({ configs = [], serviceRefs = [] }) => [
    ...configs.map(({ configMap }) => ['ConfigMap', configMap?.name, home]),
    ...serviceRefs.map(({ serviceDescriptor, namespace = home }) => [
      'ServiceDescriptor',
      serviceDescriptor,
      namespace,
    ]),
  ]);
  return wanted.flatMap(([kind, name, namespace]) => {
    const found = present.filter((object) => object.kind === kind && object.metadata.name === name);
    if (found.length === 0 || found.some(({ metadata }) => metadata.namespace === namespace)) return [];
    adjustments.push(`${kind} ${name} is in ${found[0].metadata.namespace}, so it was copied to ${namespace}`);
    return [{ ...found[0], metadata: { name, namespace, annotations: { [ANNOTATION.sharedWith]: home } } }];
  });
}

/** The API server takes a pod that mounts a ConfigMap which nobody makes. The kubelet would never start it. */
function danglingIn(objects, manifests): string | undefined {
  const made = new Set(
    [...objects, ...manifests].filter(({ kind }) => kind === 'ConfigMap').map(({ metadata }) => metadata.name),
  );
  const mounted = objects.flatMap(({ kind, spec }) =>
    kind === 'Pod' ? spec.volumes.flatMap(({ configMap }) => configMap ?? []) : [],
  );
  const dangling = mounted.find(({ name, optional }) => !optional && !made.has(name));
  return dangling && `a pod mounts the ConfigMap ${dangling.name}, which nothing makes`;
}
