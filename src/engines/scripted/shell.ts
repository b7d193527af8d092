// Hands a script to the shell of a container. All of it goes through standard input, so no value is ever in a URL or an
// argument list, and each value is quoted, so none is ever code.
import { readFileSync } from 'node:fs';
import { Writable } from 'node:stream';

export type Variables = Readonly<Record<string, string>>;

/** What a command is given besides its container's own environment. */
export interface Environment {
  readonly values: Variables;
  /** Names to fill from another variable of the container, which the kubelet has resolved. `values` win over them. */
  readonly aliases: Variables;
}

const source = (name: string): string =>
  readFileSync(new URL(`./scripted-${name}.sh`, import.meta.url), 'utf8').replaceAll(/^ *#.*\n/gm, '');
const SCRIPTS = { limit: source('limit'), job: source('job'), probe: source('probe') };

export function quote(text: string): string {
  if (text.includes('\0')) throw new RangeError('a command or a variable cannot hold a NUL character');
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** `read` takes one line and no more, which leaves the rest of the input to the script. Half a line is never run. */
export const shellFor = (label: string): string[] => [
  'sh',
  '-c',
  `nl='\n'; IFS= read -r line && eval "$line"`,
  `keelson-${label}`,
];

const isShellName = ([name]: readonly string[]): boolean => /^[A-Za-z_]\w*$/.test(name ?? '');

/** The line that `shellFor` reads: one of the scripts, with its arguments and what `prelude` defines for it. */
export function lineOf(
  script: 'job' | 'probe',
  words: readonly (string | number)[],
  { values, aliases }: Environment,
  prelude: readonly string[],
): string {
  const exports = [
    ...Object.entries(aliases)
      .filter(isShellName)
      .map(([name, from]) => `[ -z "\${${from}+set}" ] || export ${name}="$${from}"`),
    ...Object.entries(values)
      .filter(isShellName)
      .map(([name, value]) => `export ${name}=${quote(value)}`),
  ];
  const text = [
    `set -- ${words.map((word) => quote(String(word))).join(' ')}`,
    `prepare() {\n${[':', ...exports].join('\n')}\n}`,
    ...prelude,
    SCRIPTS.limit,
    SCRIPTS[script],
  ].join('\n');
  return `eval ${quote(text).replaceAll('\n', `'"$nl"'`)}\n`;
}

const KEPT_CHARACTERS = 4096;

/** Keeps the first line of what is written to it, and the end of the rest. */
export class Excerpt extends Writable {
  #head = '';
  #tail?: string;

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    let text = chunk.toString();
    if (this.#tail === undefined) {
      const [first = '', ...rest] = text.split('\n');
      this.#head = (this.#head + first).slice(0, KEPT_CHARACTERS);
      if (rest.length === 0) return done();
      text = rest.join('\n');
    }
    this.#tail = ((this.#tail ?? '') + text).slice(-KEPT_CHARACTERS);
    done();
  }

  get firstLine(): string {
    return this.#head;
  }

  get rest(): string {
    return this.#tail ?? '';
  }

  get text(): string {
    return `${this.firstLine}\n${this.rest}`;
  }
}
