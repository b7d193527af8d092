// Hands a script to the shell of a container. All of it goes through standard input, so no value is ever in a URL or an
// argument list, and each value is quoted, so none is ever code.
import { Writable } from 'node:stream';

export type Variables = Readonly<Record<string, string>>;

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

/** The line that `shellFor` reads. */
export const lineFor = (script: readonly string[]): string =>
  `eval ${quote(script.join('\n')).replaceAll('\n', `'"$nl"'`)}\n`;

/** Leaves out the variables whose names a shell cannot take. */
export const shellEntriesOf = (variables: Variables): [string, string][] =>
  Object.entries(variables).filter(([name]) => /^[A-Za-z_]\w*$/.test(name));

export const exportsOf = (variables: Variables): string[] =>
  shellEntriesOf(variables).map(([name, value]) => `export ${name}=${quote(value)}`);

/** The end of a script's output, fit for a status: without the shell's trace, and without the secrets that are known. */
export function lastWords(output: string, secrets: readonly string[] = []): string {
  return secrets
    .reduce((text, secret) => text.replaceAll(secret, '***'), output)
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('+'))
    .slice(-3)
    .join(' ')
    .slice(-400);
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
