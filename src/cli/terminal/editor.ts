// Lets the user edit text in their own editor.
import { spawnSync } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface Draft {
  readonly path: string;
  discard(): Promise<void>;
}

/** Returns once the editor has exited. The file stays until it is discarded, so that a mistake costs no typing. */
export async function edit(fileName: string, text: string): Promise<Draft> {
  const { KUBE_EDITOR, VISUAL, EDITOR } = process.env;
  const editor = KUBE_EDITOR || VISUAL || EDITOR || 'vi';
  const directory = await mkdtemp(join(tmpdir(), 'keelson-edit-'));
  const path = join(directory, fileName);
  const discard = () => rm(directory, { recursive: true });
  await writeFile(path, text);
  // By convention the variable is a shell command, such as `code --wait`. The path stays a single word.
  const { status } = spawnSync('sh', ['-c', `${editor} "$1"`, 'sh', path], { stdio: 'inherit' });
  if (status === 0) return { path, discard };
  throw new Error(
    `the editor "${editor}" failed, so nothing was changed; set EDITOR to choose another. The file is ${path}`,
  );
}
