// Commands to suggest, written so that they work as typed from the user's directory.
import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { packageDirectory } from '../sandbox/paths.ts';
import { findProgram } from '../sandbox/programs.ts';
import { shellWord } from './terminal/text.ts';

export const demoNamespace = 'demo';
export const demoZnode = '/keelson-demo';

export function demoPod(ordinal: number): string {
  return `zookeeper-zookeeper-${ordinal}`;
}

export function commandLine(parameters: string): string {
  const script = join(packageDirectory, 'bin/keelson');
  const onPath = findProgram('keelson');
  // npm and npx add node_modules/.bin to PATH only while their command runs.
  if (onPath && !onPath.includes('node_modules') && realpathSync(onPath) === script) return `keelson ${parameters}`;
  const nearby = relative(process.env.INIT_CWD ?? process.cwd(), script);
  return `${shellWord(nearby.startsWith('..') ? script : `./${nearby}`)} ${parameters}`;
}

export function suggestions(kubectlCommand: string): string {
  const kubectl = `${kubectlCommand} -n ${demoNamespace}`;
  const scale = JSON.stringify([{ op: 'replace', path: '/spec/componentSpecs/0/replicas', value: 5 }]);
  return `
See which server leads:
  ${kubectl} get pods -L kubeblocks.io/role
Read the value:
  ${kubectl} exec ${demoPod(1)} -- zkCli.sh get ${demoZnode}
Grow to five servers:
  ${kubectl} patch clusters.apps.kubeblocks.io zookeeper --type json -p ${shellWord(scale)}
Delete the leader, and see it replaced:
  ${kubectl} delete pod -l kubeblocks.io/role=leader`;
}
