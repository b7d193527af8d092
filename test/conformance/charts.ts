// Installs addons' charts with Helm, and says which of their definitions Keelson does not make Available.
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { OpsDefinition } from '../../src/api/kinds.ts';
import { messageOf } from '../../src/api/problems.ts';
import { DEFINITION_KINDS } from '../../src/controllers/definitions/kinds.ts';
import type { Client } from '../../src/kube/client.ts';
import { toolPath } from '../../src/sandbox/index.ts';
import { run } from '../../src/sandbox/programs.ts';
import { eventually } from '../support/wait.ts';

export const ADDON_NAMESPACE = 'kb-system';

const manifestOf = (directory: string) => parse(readFileSync(join(directory, 'Chart.yaml'), 'utf8'));

export function chartsIn(checkout: string): string[] {
  const isInstallable = (directory: string) =>
    existsSync(join(directory, 'Chart.yaml')) && manifestOf(directory).type !== 'library';
  return readdirSync(join(checkout, 'addons')).filter((name) => isInstallable(join(checkout, 'addons', name)));
}

/** Returns why it failed. It works on a copy, so that the checkout stays as it is and no repository is asked. */
export async function install(kubeconfig: string, checkout: string, chart: string): Promise<string | undefined> {
  const source = join(checkout, 'addons', chart);
  const copy = mkdtempSync(join(tmpdir(), 'keelson-chart-'));
  try {
    cpSync(source, copy, { recursive: true });
    for (const { name, repository = '' } of manifestOf(source).dependencies ?? []) {
      if (repository.startsWith('file://'))
        cpSync(join(source, repository.slice('file://'.length)), join(copy, 'charts', name), { recursive: true });
    }
    const target = [`--kubeconfig=${kubeconfig}`, `--namespace=${ADDON_NAMESPACE}`, '--create-namespace'];
    await run([await toolPath('helm'), 'install', chart, copy, ...target], { name: 'helm install' });
    return undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

/** All that are installed, by chart, once the operator has given its verdict on each. */
export async function definitionsByChart(client: Client) {
  const definitions = await eventually('a status on every definition', async () => {
    const all = (await Promise.all([...DEFINITION_KINDS, OpsDefinition].map((kind) => client.list(kind)))).flat();
    return all.every(({ metadata, status }) => status?.observedGeneration === metadata.generation) && all;
  });
  return Map.groupBy(definitions, ({ metadata }) => metadata.annotations?.['meta.helm.sh/release-name']);
}
