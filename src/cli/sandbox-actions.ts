// What the `keelson sandbox` commands do.
import { ensureImage, offerImage } from '../sandbox/images/catalog.ts';
import { buildOperatorImage, inside, kubeconfigPath, logDirectory, start, status, stop } from '../sandbox/index.ts';
import { runAttached, type Argv } from '../sandbox/programs.ts';
import { progress } from '../sandbox/progress.ts';
import { runningInit } from '../sandbox/state.ts';
import { commandLine } from './demo-hints.ts';

export async function up({ operator = true } = {}): Promise<void> {
  await start();
  if (!operator) return;
  const { install } = await import('./install-release.ts');
  await install({ kubeconfig: kubeconfigPath, image: await buildOperatorImage() });
}

export async function upAndExplain(flags: { operator: boolean }): Promise<void> {
  await up(flags);
  console.log(`The sandbox is up. Try: ${commandLine('sandbox exec -- kubectl get pods --all-namespaces')}`);
}

export async function down(): Promise<void> {
  await stop();
  progress('The sandbox is down');
}

export function printStatus(): void {
  const current = status();
  console.log(current.running ? `running at ${current.server}; its logs are in ${logDirectory}` : 'not running');
  if (!current.running) process.exitCode = 1;
}

export function printKubeconfig(): void {
  runningInit();
  console.log(kubeconfigPath);
}

export async function execute(command: Argv): Promise<void> {
  process.exitCode = await runAttached(inside(command));
}

export async function makeImage(image: string, { pull }: { pull: boolean }): Promise<void> {
  await (pull ? ensureImage(image) : offerImage(image));
}
