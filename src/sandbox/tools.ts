// Programs from conda-forge, installed into the cache when they are first needed.
import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withLock } from './lock.ts';
import { cacheDirectory } from './paths.ts';
import { findProgram, run } from './programs.ts';
import { progress } from './progress.ts';

/** A conda environment: packages that are installed together. */
export interface Environment {
  readonly name: string;
  readonly packages: readonly string[];
}

export const kubernetes: Environment = {
  name: 'kubernetes',
  packages: [
    'kubernetes-server=1.34',
    'kubernetes-node=1.34',
    'kubernetes-client=1.34',
    'etcd',
    'cni-plugins',
    'coredns',
    'runc',
  ],
};
export const helm: Environment = { name: 'helm', packages: ['kubernetes-helm'] };
export const java: Environment = { name: 'java', packages: ['openjdk=17'] };
export const node: Environment = { name: 'node', packages: ['nodejs=26'] };

const tools = {
  cue: { name: 'cue', packages: ['cue'] },
  etcd: kubernetes,
  helm,
  java,
  'kube-apiserver': kubernetes,
  'kube-controller-manager': kubernetes,
  'kube-scheduler': kubernetes,
  kubectl: kubernetes,
  mvn: { name: 'maven', packages: ['maven', ...java.packages] },
} satisfies Record<string, Environment>;

export type Tool = keyof typeof tools;

export function prefixOf({ name }: Environment): string {
  return join(cacheDirectory, 'tools', name);
}

/** Returns the environment's directory. */
export async function installEnvironment(environment: Environment): Promise<string> {
  const prefix = prefixOf(environment);
  // Written last, so that an interrupted installation is made again.
  const receipt = join(prefix, 'keelson-packages');
  const wanted = environment.packages.join(', ');
  const isInstalled = async () => existsSync(receipt) && (await readFile(receipt, 'utf8')) === wanted;
  if (await isInstalled()) return prefix;
  if (!findProgram('micromamba')) throw new Error(`installing ${wanted} needs micromamba on PATH`);

  await withLock('micromamba', async () => {
    if (await isInstalled()) return;
    progress(`Installing ${wanted} from conda-forge`);
    await rm(prefix, { recursive: true, force: true });
    const source = ['--override-channels', '--channel', 'conda-forge'];
    await run(['micromamba', 'create', '--yes', '--quiet', '--prefix', prefix, ...source, ...environment.packages]);
    await writeFile(receipt, wanted);
  });
  return prefix;
}

/** The path of the cache's copy of a program, which is installed if it is missing. */
export async function toolPath(tool: Tool): Promise<string> {
  return join(await installEnvironment(tools[tool]), 'bin', tool);
}
