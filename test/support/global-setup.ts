// Gives a test run a sandbox with Keelson in it. One that was already running is shared, and left running.
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { Deployment } from '../../src/cli/install-release.ts';
import { connect } from '../../src/kube/connect.ts';
import { kubeconfigPath, status, stop } from '../../src/sandbox/index.ts';
import { packageDirectory } from '../../src/sandbox/paths.ts';
import { runAttached, type Argv } from '../../src/sandbox/programs.ts';

declare module 'vitest' {
  interface ProvidedContext {
    /** Whether this run started the sandbox, and so may take it down. */
    ownsSandbox: boolean;
  }
}

// Vitest loads this file afresh for each project that names it, but in one process.
const run = globalThis as { ownsSandbox?: boolean };

export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  const isFirst = run.ownsSandbox === undefined;
  const owned = (run.ownsSandbox ??= !status().running);
  const tearDown = async () => (isFirst && owned ? stop() : undefined);
  project.provide('ownsSandbox', owned);
  try {
    if (isFirst && (owned || process.env.KEELSON_TEST_INSTALL || !(await hasOperator()))) await installPresentBuild();
  } catch (error) {
    await tearDown();
    throw error;
  }
  return tearDown;
}

async function hasOperator(): Promise<boolean> {
  const client = await connect({ kubeconfig: kubeconfigPath });
  return (await client.get(Deployment, { namespace: 'keelson-system', name: 'keelson' })) !== undefined;
}

async function installPresentBuild(): Promise<void> {
  await node('scripts/build.js');
  await node('bin/keelson', 'sandbox', 'up');
}

async function node(script: string, ...parameters: string[]): Promise<void> {
  const command: Argv = [process.execPath, join(packageDirectory, script), ...parameters];
  if ((await runAttached(command)) !== 0) throw new Error(`${[script, ...parameters].join(' ')} failed; see above`);
}
