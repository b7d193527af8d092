// A stand-in for the official MongoDB image: the real servers, shell and tools, in the official layout.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../../programs.ts';
import { installEnvironment, node } from '../../tools.ts';
import { type Layer, type Recipe, systemPath } from '../image.ts';
import { copyLibraries, copyMatching, copyNode, debianLayer, filesLayer } from '../layers.ts';

/** What conda-forge has of each major version. */
const BUILDS: Readonly<Record<string, string>> = { 6: '6.0.16', 7: '7.0.34', 8: '8.0.23' };
const SHELL = { package: 'mongosh@2.12.0', home: '/usr/lib/mongosh' };

/** A program from conda-forge looks for its libraries beside its own directory, so each package keeps its own. */
function condaLayer(name: string, version: string, programs: RegExp, home: string): Layer {
  const environment = { name: `${name}-${version}`, packages: [`${name}=${version}`] };
  return {
    name: environment.name,
    inputs: [environment.packages, programs.source, home],
    async fill(root) {
      const prefix = await installEnvironment(environment);
      await copyMatching(join(prefix, 'bin'), programs, join(root, home, 'bin'));
      if (name === 'mongodb') await copyLibraries(prefix, join(root, home));
    },
  };
}

/** The official shell is one file with Node inside it. This one is its makers' npm package, with Node off the path. */
const shellLayer: Layer = {
  name: 'mongosh',
  inputs: [SHELL, node.packages],
  async fill(root) {
    const home = join(root, SHELL.home);
    await copyNode(home);
    await run(['npm', 'install', '--silent', '--ignore-scripts', '--omit=optional', '--prefix', home, SHELL.package]);
  },
};

/** This Node looks for OpenSSL's settings where it was installed on the host, and stops if it may not. */
const NODE = `${SHELL.home}/bin/node --openssl-config=/dev/null --no-warnings`;

const scripts = filesLayer('mongo-scripts', {
  user: { name: 'mongodb', id: 999, directories: ['/data/db', '/data/configdb'] },
  files: {
    '/usr/local/bin/docker-entrypoint.sh': readFileSync(
      new URL('./stand-in-mongo-entrypoint.sh', import.meta.url),
      'utf8',
    ),
    '/usr/bin/mongosh': `#!/bin/sh\nexec ${NODE} ${SHELL.home}/node_modules/.bin/mongosh "$@"\n`,
  },
});

export const mongo: Recipe = {
  repository: 'docker.io/library/mongo',
  image(tag) {
    const build = BUILDS[Number.parseInt(tag)];
    if (!build) throw new Error(`the sandbox has no stand-in for mongo:${tag}; choose a version of 6.0, 7.0 or 8.0`);
    return {
      layers: [
        debianLayer(['openssl']),
        shellLayer,
        condaLayer('mongo-tools', '100.13.0', /^(mongo|bsondump)/, '/usr'),
        condaLayer('mongodb', build, /^mongo[ds]$/, '/usr/local'),
        scripts,
      ],
      config: { Env: [`PATH=${systemPath}`, 'HOME=/data/db'], Entrypoint: ['docker-entrypoint.sh'], Cmd: ['mongod'] },
    };
  },
};
