// A writing client that is one of the TypeScript programs in this folder, bundled and run in a pod.
import { build } from 'esbuild';
import { untilOperatorReady } from './operator.ts';
import type { Located } from './sandbox.ts';
import { startWriter, type Writer } from './writer.ts';

export const NODE_PROGRAM = ['node', '/writer/client.cjs'];

export async function startNodeWriter(
  pod: Located,
  file: string,
  variables: Readonly<Record<string, string | undefined>>,
): Promise<Writer> {
  const entryPoints = [new URL(file, import.meta.url).pathname];
  const bundle = await build({ entryPoints, bundle: true, minify: true, platform: 'node', write: false });
  return startWriter(pod, {
    // The one image in the sandbox that has Node.
    image: (await untilOperatorReady()).spec?.containers[0]?.image ?? '',
    command: [...NODE_PROGRAM, 'write'],
    files: { 'client.cjs': bundle.outputFiles[0]?.text ?? '' },
    env: Object.entries(variables).map(([name, value]) => ({ name, value })),
  });
}
