// Builds images into the cache, as OCI blobs named by their digests. Images share the layers that they have in common.
import { createHash, hash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { withLock } from '../lock.ts';
import { cacheDirectory, stateDirectory } from '../paths.ts';
import { run } from '../programs.ts';
import { progress } from '../progress.ts';
import type { Image, Layer } from './image.ts';

interface Blob {
  readonly digest: string;
  readonly size: number;
}

export const manifestType = 'application/vnd.oci.image.manifest.v1+json';
const imagesDirectory = join(cacheDirectory, 'images');

export function blobPath(digest: string): string {
  return join(imagesDirectory, 'blobs', digest.replace('sha256:', ''));
}

/** Tags last only as long as the sandbox, so that the next one sees a changed recipe. */
function tagPath(reference: string): string {
  return join(stateDirectory, 'tags', encodeURIComponent(reference));
}

async function writeWhole(path: string, content: string): Promise<void> {
  const draft = `${path}.${crypto.randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, content);
  await rename(draft, path);
}

async function storeJson(value: object): Promise<Blob> {
  const content = JSON.stringify(value);
  const digest = `sha256:${hash('sha256', content)}`;
  await writeWhole(blobPath(digest), content);
  return { digest, size: Buffer.byteLength(content) };
}

async function buildLayer({ name, fill }: Layer): Promise<Blob> {
  const work = join(imagesDirectory, 'work', name);
  const [root, archive] = [join(work, 'root'), join(work, 'layer.tar')];
  await rm(work, { recursive: true, force: true });
  await mkdir(root, { recursive: true });
  await fill(root);
  await run(['tar', '--create', '--numeric-owner', '--file', archive, '--directory', root, '.']);
  const sha256 = createHash('sha256');
  await pipeline(createReadStream(archive), sha256);
  const blob = { digest: `sha256:${sha256.digest('hex')}`, size: (await stat(archive)).size };
  await mkdir(dirname(blobPath(blob.digest)), { recursive: true });
  await rename(archive, blobPath(blob.digest));
  await rm(work, { recursive: true });
  return blob;
}

/** Keeps one build of each layer, so that the cache does not grow with every edit. */
function storeLayer(layer: Layer): Promise<Blob> {
  const recordPath = join(imagesDirectory, 'layers', `${layer.name}.json`);
  const inputs = hash('sha256', JSON.stringify(layer.inputs));
  return withLock(`layer-${layer.name}`, async () => {
    const cached = existsSync(recordPath)
      ? (JSON.parse(await readFile(recordPath, 'utf8')) as { inputs: string; blob: Blob })
      : undefined;
    if (cached?.inputs === inputs) return cached.blob;
    progress(`Building the image layer ${layer.name}`);
    const blob = await buildLayer(layer);
    await writeWhole(recordPath, JSON.stringify({ inputs, blob }));
    if (cached && cached.blob.digest !== blob.digest) await rm(blobPath(cached.blob.digest), { force: true });
    return blob;
  });
}

/** Builds what the cache lacks, and returns the digest of the image's manifest. */
export async function storeImage(image: Image): Promise<string> {
  const layers = await Promise.all(image.layers.map(storeLayer));
  const config = await storeJson({
    os: 'linux',
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    config: image.config,
    rootfs: { type: 'layers', diff_ids: layers.map(({ digest }) => digest) },
  });
  const manifest = await storeJson({
    schemaVersion: 2,
    mediaType: manifestType,
    config: { mediaType: 'application/vnd.oci.image.config.v1+json', ...config },
    layers: layers.map((layer) => ({ mediaType: 'application/vnd.oci.image.layer.v1.tar', ...layer })),
  });
  return manifest.digest;
}

export async function saveTag(reference: string, digest: string): Promise<void> {
  await writeWhole(tagPath(reference), digest);
}

export async function readTag(reference: string): Promise<string | undefined> {
  return existsSync(tagPath(reference)) ? readFile(tagPath(reference), 'utf8') : undefined;
}
