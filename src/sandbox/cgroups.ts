// The cgroups that hold the sandbox. They outlive its namespaces, so they are made and removed from outside.
import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cacheDirectory } from './paths.ts';

const root = '/sys/fs/cgroup';

/** One directory for each hierarchy, given the text of /proc/self/cgroup. */
export function cgroupDirectories(membership: string, name: string): string[] {
  // Version 1 nests below the caller, whose limits then cover the sandbox too.
  const version1 = [...membership.matchAll(/^\d+:(?:name=)?([^:\n]+):(.*)$/gm)].map(([, controllers = '', path = '']) =>
    join(root, controllers, path, name),
  );
  // Version 2 gives no controllers to the children of a group that has processes, which the caller's has.
  return version1.some((directory) => directory.includes('memory')) ? version1 : [join(root, name)];
}

export async function planCgroups(): Promise<string[]> {
  // A sandbox started from another cache must not be mistaken for this one.
  const name = `keelson-${hash('sha256', cacheDirectory).slice(0, 8)}`;
  const directories = cgroupDirectories(await readFile('/proc/self/cgroup', 'utf8'), name);
  return directories.filter((directory) => existsSync(dirname(directory)));
}

export async function createCgroup(directory: string): Promise<void> {
  const parent = dirname(directory);
  await mkdir(directory, { recursive: true });
  if (parent === root) {
    await writeFile(join(root, 'cgroup.subtree_control'), '+cpu +cpuset +memory +pids').catch((cause: unknown) => {
      throw new Error(`${root} cannot pass on the cpu, cpuset, memory and pids controllers, which pods need`, {
        cause,
      });
    });
  } else if (existsSync(join(parent, 'cpuset.cpus'))) {
    // A new version 1 cpuset is empty, and takes no process until it is filled.
    for (const file of ['cpuset.cpus', 'cpuset.mems']) {
      await writeFile(join(directory, file), await readFile(join(parent, file)));
    }
  }
}

export async function removeCgroup(directory: string): Promise<void> {
  if (!existsSync(directory)) return;
  for (const entry of await readdir(directory, { withFileTypes: true })) {
    if (entry.isDirectory()) await removeCgroup(join(directory, entry.name));
  }
  await rmdir(directory);
}
