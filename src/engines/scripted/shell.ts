// Puts together what a container's shell is sent: one of the scripts in this folder, with a command and its variables.
import { readFileSync } from 'node:fs';
import { exportsOf, lineFor, quote, shellEntriesOf, type Variables } from '../../kube/shell.ts';

/** What a command is given besides its container's own environment. */
export interface Environment {
  readonly values: Variables;
  /** Names to fill from another variable of the container, which the kubelet has resolved. `values` win over them. */
  readonly aliases: Variables;
}

const source = (name: string): string =>
  readFileSync(new URL(`./scripted-${name}.sh`, import.meta.url), 'utf8').replaceAll(/^ *#.*\n/gm, '');
const SCRIPTS = { limit: source('limit'), job: source('job'), probe: source('probe') };

/** One of the scripts, with its arguments and what `prelude` defines for it. */
export function lineOf(
  script: 'job' | 'probe',
  words: readonly (string | number)[],
  { values, aliases }: Environment,
  prelude: readonly string[],
): string {
  const exports = [
    ...shellEntriesOf(aliases).map(([name, from]) => `[ -z "\${${from}+set}" ] || export ${name}="$${from}"`),
    ...exportsOf(values),
  ];
  return lineFor([
    `set -- ${words.map((word) => quote(String(word))).join(' ')}`,
    `prepare() {\n${[':', ...exports].join('\n')}\n}`,
    ...prelude,
    SCRIPTS.limit,
    SCRIPTS[script],
  ]);
}
