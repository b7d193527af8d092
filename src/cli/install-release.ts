// Installs and removes the operator's Helm release.
import type { IDeployment } from 'kubernetes-models/apps/v1';
import { defineKind, type Model, Pod } from '../api/core.ts';
import type { Client } from '../kube/client.ts';
import { connect, type ConnectOptions } from '../kube/connect.ts';
import { buildOperatorImage, status, toolPath } from '../sandbox/index.ts';
import { findProgram, run } from '../sandbox/programs.ts';
import { progress } from '../sandbox/progress.ts';
import { until } from '../sandbox/until.ts';
import { chartDirectory, installCrds } from './install-crds.ts';

export interface ReleaseFlags extends ConnectOptions {
  readonly namespace?: string;
}

export interface InstallFlags extends ReleaseFlags {
  readonly image?: string;
  readonly watchNamespaces?: string;
  readonly stackable?: boolean;
  readonly set?: readonly string[];
}

type Deployment = Model<IDeployment>;
export const Deployment = defineKind<Deployment>('apps/v1', 'Deployment', 'deployments');

export const operatorSelector = 'app.kubernetes.io/name=keelson';
const release = 'keelson';
const defaultNamespace = 'keelson-system';

/** Helm, pointed at the release. */
async function helmFor({ kubeconfig, context, namespace = defaultNamespace }: ReleaseFlags) {
  if (!findProgram('helm') && process.platform !== 'linux') throw new Error('this needs helm on PATH; install Helm');
  const helm = findProgram('helm') ?? (await toolPath('helm'));
  const target = [
    `--namespace=${namespace}`,
    ...(kubeconfig === undefined ? [] : [`--kubeconfig=${kubeconfig}`]),
    ...(context === undefined ? [] : [`--kube-context=${context}`]),
  ];
  return (parameters: readonly string[], input?: string) => run([helm, ...parameters, ...target], { input });
}

async function defaultImage(client: Client): Promise<string> {
  const sandbox = status();
  if (sandbox.running && sandbox.server === client.endpoint.server.origin) return buildOperatorImage();
  throw new Error(
    'no image of Keelson is published, so outside the sandbox --image is needed. ' +
      'Build one from the Dockerfile, push it where the cluster can pull it, and pass its name',
  );
}

/** Throws when waiting longer would not help. */
async function whatIsPending(client: Client, namespace: string, image: string): Promise<string | undefined> {
  const { metadata, spec, status } = (await client.get(Deployment, { namespace, name: release })) ?? {};
  const counts = [status?.replicas, status?.updatedReplicas, status?.readyReplicas];
  const isCurrent = status?.observedGeneration === metadata?.generation;
  if (isCurrent && counts.every((count = 0) => count === spec?.replicas)) return undefined;

  for (const pod of await client.list(Pod, { namespace, labelSelector: operatorSelector })) {
    const waiting = pod.status?.containerStatuses?.[0]?.state?.waiting;
    if (pod.metadata.deletionTimestamp || pod.spec?.containers[0]?.image !== image) continue;
    if (!/BackOff|InvalidImageName/.test(waiting?.reason ?? '')) continue;
    throw new Error(
      `the operator does not start: ${waiting?.message}. See: kubectl --namespace ${namespace} logs ${pod.metadata.name}`,
    );
  }
  return `the operator is not ready. See: kubectl --namespace ${namespace} describe pods`;
}

/** Returns once the operator is ready. */
export async function install(flags: InstallFlags): Promise<void> {
  const { namespace = defaultNamespace, watchNamespaces, set = [] } = flags;
  const client = await connect(flags);
  const image = flags.image ?? (await defaultImage(client));
  const helm = await helmFor(flags);
  const values = JSON.stringify({ image, watchNamespaces: watchNamespaces?.split(',').map((name) => name.trim()) });
  const chart = [release, chartDirectory, '--values=-', ...set.map((pair) => `--set=${pair}`)];

  progress(`Installing Keelson in namespace ${namespace} at ${client.endpoint.server.origin}`);
  // A bad value is refused before anything changes.
  await helm(['template', ...chart], values);
  await installCrds(client, flags);
  await helm(['upgrade', ...chart, '--install', '--create-namespace', '--skip-crds'], values);
  await until(() => whatIsPending(client, namespace, image), 300);
  progress('Keelson is ready');
}

/** Helm does not delete what a chart keeps in crds/, and the databases are no part of the release. */
export async function uninstall(flags: ReleaseFlags): Promise<void> {
  const helm = await helmFor(flags);
  await helm(['uninstall', release]);
  console.log('The operator is removed. The CRDs stay, and the databases keep running, unmanaged.');
}
