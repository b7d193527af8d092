// Stand-ins for the BusyBox image, and for the pause image that holds each pod's namespaces.
import { chmod, mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../programs.ts';
import { systemPath, type Layer, type Recipe } from './image.ts';
import { debootstrap } from './layers.ts';

export const busyboxLayer: Layer = {
  name: 'busybox',
  inputs: 'busybox-static',
  async fill(root) {
    await debootstrap(root, 'extract', ['busybox-static']);
    const applets = (await run([join(root, 'bin/busybox'), '--list'])).trim().split('\n');
    for (const applet of applets) if (applet !== 'busybox') await symlink('busybox', join(root, 'bin', applet));
    await mkdir(join(root, 'tmp'), { recursive: true });
    await chmod(join(root, 'tmp'), 0o1777);
  },
};

const Env = [`PATH=${systemPath}`];

/** Every tag holds Debian's BusyBox. */
export const busybox: Recipe = {
  repository: 'docker.io/library/busybox',
  image: () => ({ layers: [busyboxLayer], config: { Env, Cmd: ['sh'] } }),
};

export const pause: Recipe = {
  repository: 'registry.k8s.io/pause',
  image: () => ({
    layers: [busyboxLayer],
    // Process 1 ignores a signal for which it has no handler.
    config: { Env, User: '65535:65535', Entrypoint: ['sh', '-c', 'trap exit TERM INT; sleep inf & wait'] },
  }),
};
