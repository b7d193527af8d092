// The operator's own pod.
import { Pod } from '../../src/api/core.ts';
import { isReady } from '../../src/api/pod-state.ts';
import { install, operatorSelector } from '../../src/cli/install-release.ts';
import { buildOperatorImage, readBundle } from '../../src/sandbox/images/operator.ts';
import { kubeconfigPath } from '../../src/sandbox/index.ts';
import { deletePod, logsOf } from './pods.ts';
import { client } from './sandbox.ts';
import { eventually } from './wait.ts';

async function operatorPods(): Promise<Pod[]> {
  const pods = await client.list(Pod, { labelSelector: operatorSelector });
  return pods.filter(({ metadata }) => !metadata.deletionTimestamp);
}

/** Deletes the operator's pod by force. Its Deployment makes another, which this does not wait for. */
export async function killOperator(): Promise<void> {
  const pods = await operatorPods();
  if (pods.length === 0) throw new Error('no operator is running; install one with: keelson sandbox up');
  await Promise.all(pods.map(({ metadata }) => deletePod(metadata, { gracePeriodSeconds: 0 })));
}

export function untilOperatorReady(): Promise<Pod> {
  return eventually('the operator to be ready', async () => (await operatorPods()).find(isReady));
}

/** Upgrades to a build in which some files of the bundle have more lines. Disposing of the result goes back. */
export async function upgradeOperator(additions: Readonly<Record<string, string>>): Promise<AsyncDisposable> {
  const image = (await untilOperatorReady()).spec?.containers[0]?.image;
  const bundle = await readBundle();
  for (const [file, lines] of Object.entries(additions)) bundle[`/app/dist/cli/${file}`] += `${lines}\n`;
  const goBack = () => install({ kubeconfig: kubeconfigPath, image });
  await install({ kubeconfig: kubeconfigPath, image: await buildOperatorImage(bundle) }).catch(
    async (error: unknown) => {
      await goBack();
      throw error;
    },
  );
  return { [Symbol.asyncDispose]: goBack };
}

/** The operator's last log lines that name a namespace. */
export async function operatorLog(namespace: string): Promise<string> {
  const logs = await Promise.all((await operatorPods()).map(({ metadata }) => logsOf(metadata, { tailLines: 2000 })));
  const lines = logs.flatMap((log) => log.split('\n')).filter((line) => line.includes(namespace));
  return lines.slice(-20).join('\n');
}
