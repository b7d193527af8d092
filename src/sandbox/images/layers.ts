// The layers from which recipes put an image together.
import { chmod, chown, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { run } from '../programs.ts';
import { installEnvironment, java, node } from '../tools.ts';
import type { Layer } from './image.ts';

const debianSuite = 'bookworm';

/** Its own mount namespace keeps an interrupted run from leaving mounts behind. */
export async function debootstrap(root: string, variant: string, packages: readonly string[]): Promise<void> {
  const choice = [`--variant=${variant}`, `--include=${packages.join()}`];
  await run(['unshare', '--mount', 'mmdebstrap', ...choice, debianSuite, root]);
  const unused = ['usr/share/doc', 'usr/share/info', 'usr/share/locale', 'usr/share/man', 'dev'];
  await Promise.all(unused.map((path) => rm(join(root, path), { recursive: true, force: true })));
}

/** A minimal Debian system (bash, coreutils, grep, sed, tar) with some more packages. */
export function debianLayer(packages: readonly string[]): Layer {
  return {
    name: ['debian', ...packages].join('-'),
    inputs: debianSuite,
    fill: (root) => debootstrap(root, 'essential', packages),
  };
}

/** The C library alone, for an image with no system around its program. */
export const libcLayer: Layer = {
  name: 'libc',
  inputs: debianSuite,
  fill: (root) => debootstrap(root, 'extract', ['libc6']),
};

/** Copies the entries of a directory whose names match, links as links. */
export async function copyMatching(source: string, names: RegExp, target: string): Promise<void> {
  const paths = (await readdir(source)).filter((name) => names.test(name)).map((name) => join(source, name));
  await mkdir(target, { recursive: true });
  await run(['cp', '--archive', ...paths, target]);
}

/** Copies the shared libraries of a conda environment, but for the sanitizers', to where programs below `home` look. */
export const copyLibraries = (prefix: string, home: string): Promise<void> =>
  copyMatching(join(prefix, 'lib'), /^lib(?!\w*san\.).*\.so/, join(home, 'lib'));

export async function copyNode(home: string): Promise<void> {
  const prefix = await installEnvironment(node);
  await copyMatching(join(prefix, 'bin'), /^node$/, join(home, 'bin'));
  await copyLibraries(prefix, home);
}

export const javaHome = '/opt/java/openjdk';

/** A Java runtime where Temurin has it, with its class data archive and without the development tools. */
export const javaLayer: Layer = {
  name: 'java',
  inputs: java.packages,
  async fill(root) {
    const prefix = await installEnvironment(java);
    const [source, target] = [join(prefix, 'lib/jvm'), join(root, javaHome)];
    await copyMatching(source, /^(conf|legal|release)$/, target);
    await copyMatching(join(source, 'bin'), /^(java|jfr|keytool|rmiregistry)$/, join(target, 'bin'));
    await copyMatching(join(source, 'lib'), /^(?!src\.zip|ct\.sym)/, join(target, 'lib'));
    // conda-forge's build looks for these just above its home.
    await copyMatching(join(prefix, 'lib'), /^lib(z|stdc\+\+|gcc_s)\.so/, dirname(target));
  },
};

export const nodeLayer: Layer = {
  name: 'node',
  inputs: node.packages,
  fill: (root) => copyNode(join(root, 'usr/local')),
};

interface Contents {
  /** The text of each file, by path. One that opens with `#!` is executable. */
  readonly files: Readonly<Record<string, string>>;
  /** An account, and the directories that it owns. */
  readonly user?: { readonly name: string; readonly id: number; readonly directories: readonly string[] };
}

function accountFiles({ name, id }: NonNullable<Contents['user']>): Contents['files'] {
  return {
    '/etc/passwd': `root:x:0:0::/root:/bin/sh\n${name}:x:${id}:${id}::/home/${name}:/bin/sh\n`,
    '/etc/group': `root:x:0:\n${name}:x:${id}:\n`,
  };
}

export function filesLayer(name: string, { files, user }: Contents): Layer {
  return {
    name,
    inputs: { files, user },
    async fill(root) {
      for (const [path, content] of Object.entries({ ...files, ...(user && accountFiles(user)) })) {
        await mkdir(dirname(join(root, path)), { recursive: true });
        await writeFile(join(root, path), content);
        await chmod(join(root, path), content.startsWith('#!') ? 0o755 : 0o644);
      }
      if (!user) return;
      for (const directory of user.directories) {
        await mkdir(join(root, directory), { recursive: true });
        await chown(join(root, directory), user.id, user.id);
      }
    },
  };
}
