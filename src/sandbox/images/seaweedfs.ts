// A stand-in for SeaweedFS's image, which is the sandbox's S3 server.
import { join } from 'node:path';
import { installEnvironment } from '../tools.ts';
import { busyboxLayer } from './busybox.ts';
import { type Layer, type Recipe, systemPath } from './image.ts';
import { copyMatching, libcLayer } from './layers.ts';

const environment = { name: 'seaweedfs-4.18', packages: ['seaweedfs=4.18'] };

const serverLayer: Layer = {
  name: environment.name,
  inputs: environment.packages,
  fill: async (root) =>
    copyMatching(join(await installEnvironment(environment), 'bin'), /^weed$/, join(root, 'usr/bin')),
};

/** Every tag holds 4.18. */
export const seaweedfs: Recipe = {
  repository: 'docker.io/chrislusf/seaweedfs',
  image: () => ({
    layers: [busyboxLayer, libcLayer, serverLayer],
    config: { Env: [`PATH=${systemPath}`], WorkingDir: '/data', Entrypoint: ['weed'] },
  }),
};
