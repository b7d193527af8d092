// Installs the chart's CRDs. Helm would neither upgrade them nor notice that another operator owns them.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { defineKind } from '../api/core.ts';
import type { KubeObject } from '../api/kind.ts';
import type { Client } from '../kube/client.ts';
import { packageDirectory } from '../sandbox/paths.ts';
import { progress } from '../sandbox/progress.ts';
import { until } from '../sandbox/until.ts';

interface Crd extends KubeObject {
  readonly status?: { readonly conditions?: readonly { type: string; status: string; message?: string }[] | null };
}
export const Crd = defineKind<Crd>(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
  false,
);

export const chartDirectory = join(packageDirectory, 'chart');
const managedBy = 'app.kubernetes.io/managed-by';

async function readCrds(): Promise<Crd[]> {
  const directory = join(chartDirectory, 'crds');
  const names = await readdir(directory);
  return Promise.all(names.map(async (name) => parse(await readFile(join(directory, name), 'utf8')) as Crd));
}

function refuseForeign(foreign: readonly string[]): void {
  if (foreign.length === 0) return;
  throw new Error(
    `another operator owns these CRDs, which lack the label ${managedBy}=keelson: ${foreign.join(', ')}. ` +
      'Nothing was changed. Use another cluster, or remove that operator and then give its CRDs that label',
  );
}

async function whatIsPending(client: Client, { metadata }: Crd): Promise<string | undefined> {
  const established = (await client.get(Crd, metadata))?.status?.conditions?.find(({ type }) => type === 'Established');
  if (established?.status === 'True') return undefined;
  return `the CRD ${metadata.name} is not established: ${established?.message ?? 'it has no status yet'}`;
}

/**
 * Changes nothing if one that Keelson needs belongs to another operator. It can do without Stackable's: those that
 * Stackable's operators own are left to them, and beside its ZooKeeper operator, Keelson adds none.
 */
export async function installCrds(client: Client, { stackable = true } = {}): Promise<void> {
  const all = await readCrds();
  const foreign = (await Promise.all(all.map((crd) => client.get(Crd, crd.metadata)))).flatMap((crd) =>
    crd && crd.metadata.labels?.[managedBy] !== 'keelson' ? [crd.metadata.name] : [],
  );
  const isOptional = (name: string) => name.endsWith('.stackable.tech');
  refuseForeign(foreign.filter((name) => !isOptional(name)));
  const serves = stackable && !foreign.some((name) => name.endsWith('.zookeeper.stackable.tech'));
  if (stackable && !serves)
    progress("Stackable's operator owns ZookeeperCluster here, so Keelson leaves that kind to it");
  const crds = all.filter(({ metadata: { name } }) => !foreign.includes(name) && (serves || !isOptional(name)));
  await Promise.all(crds.map((crd) => client.apply(Crd, crd)));
  await Promise.all(crds.map((crd) => until(() => whatIsPending(client, crd), 60)));
}
