// The operator's image: the bundle in dist on Node 26, laid out as the Dockerfile has it.
import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageDirectory } from '../paths.ts';
import { busyboxLayer } from './busybox.ts';
import { systemPath } from './image.ts';
import { filesLayer, libcLayer, nodeLayer } from './layers.ts';
import { saveTag, storeImage } from './store.ts';

/** Texts, by their paths in the image. */
export async function readBundle(): Promise<Record<string, string>> {
  const directory = join(packageDirectory, 'dist/cli');
  if (!existsSync(directory)) throw new Error(`${directory} is missing; build it with: npm run build`);
  const files: Record<string, string> = { '/app/package.json': JSON.stringify({ type: 'module' }) };
  for (const name of (await readdir(directory)).sort()) {
    files[`/app/dist/cli/${name}`] = await readFile(join(directory, name), 'utf8');
  }
  return files;
}

/** Offers the image to the running sandbox. The tag follows the content, so a changed build rolls the operator. */
export async function buildOperatorImage(bundle?: Record<string, string>): Promise<string> {
  const files = bundle ?? (await readBundle());
  const config = {
    Env: [`PATH=${systemPath}`, 'NODE_ENV=production'],
    User: '1000:1000',
    Entrypoint: ['node', '/app/dist/cli/main.js'],
    Cmd: ['operator'],
  };
  const layers = [busyboxLayer, libcLayer, nodeLayer, filesLayer('keelson', { files })];
  const reference = `sandbox.local/keelson:${hash('sha256', JSON.stringify({ layers, config })).slice(0, 12)}`;
  await saveTag(reference, await storeImage({ layers, config }));
  return reference;
}
