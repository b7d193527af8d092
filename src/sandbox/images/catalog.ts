// The stand-in images that the sandbox can make. A new engine adds its recipe to this list.
import { registriesDirectory } from '../configuration.ts';
import { runInside } from '../inside.ts';
import { addonImages } from './addons/recipe.ts';
import { busybox, pause } from './busybox.ts';
import { hbaseAndHadoop } from './hbase/recipe.ts';
import type { Image, Recipe } from './image.ts';
import { mongo } from './mongodb/recipe.ts';
import { redisFamily } from './redis/recipe.ts';
import { seaweedfs } from './seaweedfs.ts';
import { saveTag, storeImage } from './store.ts';
import { zookeeper } from './zookeeper/recipe.ts';

const recipes: readonly Recipe[] = [
  busybox,
  pause,
  seaweedfs,
  zookeeper,
  mongo,
  ...redisFamily,
  ...hbaseAndHadoop,
  ...addonImages,
];

/** Completes a name as the container runtime does: `busybox` is `docker.io/library/busybox:latest`. */
export function parseReference(reference: string): { repository: string; tag: string } {
  const [, name = reference, tag = 'latest'] = /^(.*):([^:/]+)$/.exec(reference) ?? [];
  const full = /^(localhost|[^/]*[.:][^/]*)\//.test(name) ? name : `docker.io/${name}`;
  return { repository: full.replace(/^docker\.io\/(?=[^/]+$)/, 'docker.io/library/'), tag };
}

export function standInFor(repository: string, tag: string): Image {
  const recipe = recipes.find((candidate) => candidate.repository === repository);
  if (recipe) return recipe.image(tag);
  const offered = recipes.map((candidate) => candidate.repository).join(', ');
  throw new Error(`the sandbox reaches no registry and has no stand-in for ${repository}; it can make ${offered}`);
}

/** Builds an image and offers it to the sandbox. Returns its full reference. */
export async function offerImage(reference: string): Promise<string> {
  const { repository, tag } = parseReference(reference);
  const image = standInFor(repository, tag);
  await saveTag(`${repository}:${tag}`, await storeImage(image));
  return `${repository}:${tag}`;
}

/** Puts an image on the node now, so that its first pod starts as fast as any other. */
export async function ensureImage(reference: string): Promise<void> {
  const pull = ['images', 'pull', '--hosts-dir', registriesDirectory, await offerImage(reference)];
  await runInside(['ctr', '--namespace', 'k8s.io', ...pull]);
}
