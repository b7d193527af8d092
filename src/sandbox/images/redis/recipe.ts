// Stand-ins for the official Valkey, Redis and FalkorDB images and for their exporter: real servers, in the official layout.
import { readFileSync } from 'node:fs';
import { chmod, mkdir, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import semver from 'semver';
import { run } from '../../programs.ts';
import { installEnvironment } from '../../tools.ts';
import { type Image, type Layer, type Recipe, systemPath } from '../image.ts';
import { copyLibraries, copyMatching, debianLayer, debootstrap, filesLayer } from '../layers.ts';

type Program = 'valkey' | 'redis';

/** What conda-forge has, oldest first. It has no Valkey 8, so those tags hold Valkey 9.0. */
const BUILDS = {
  valkey: ['9.0.3', '9.1.0'],
  redis: ['6.2.6', '7.0.12', '7.2.4', '7.2.7', '7.2.11', '7.4.7', '8.8.0'],
};
const FALKORDB = { package: '@falkordblite/linux-x64@8.2.3-falkordb.4.16.3', home: '/var/lib/falkordb' };

/** The version itself, or else the newest of its minor release, or else the next one up. */
function nearestBuild(program: Program, tag: string): string {
  const builds = BUILDS[program];
  const version = semver.coerce(tag)?.version;
  if (!version) throw new Error(`the sandbox has no stand-in for ${program}:${tag}; choose ${builds.join(', ')}`);
  const line = `${semver.major(version)}.${semver.minor(version)}`;
  const nearest = semver.maxSatisfying(builds, version) ?? semver.maxSatisfying(builds, line);
  return nearest ?? semver.minSatisfying(builds, `>${version}`) ?? builds.at(-1) ?? version;
}

function serverLayer(program: Program, version: string): Layer {
  const environment = { name: `${program}-server-${version}`, packages: [`${program}-server=${version}`] };
  return {
    name: environment.name,
    inputs: environment.packages,
    async fill(root) {
      const prefix = await installEnvironment(environment);
      await copyMatching(join(prefix, 'bin'), /^(valkey|redis)-/, join(root, 'usr/local/bin'));
      await copyLibraries(prefix, join(root, 'usr/local'));
    },
  };
}

const moduleLayer: Layer = {
  name: 'falkordb-module',
  inputs: FALKORDB,
  async fill(root) {
    const target = join(root, FALKORDB.home, 'bin');
    await mkdir(target, { recursive: true });
    const archive = (await run(['npm', 'pack', '--silent', FALKORDB.package], { cwd: dirname(root) })).trim();
    const member = ['--strip-components=2', 'package/bin/falkordb.so'];
    await run(['tar', '--extract', '--file', join(dirname(root), archive), '--directory', target, ...member]);
    await chmod(join(target, 'falkordb.so'), 0o755);
  },
};

const asset = (name: string): string => readFileSync(new URL(`./stand-in-${name}`, import.meta.url), 'utf8');

function serverImage(program: Program, version: string): Image {
  const entrypoint = asset('redis-entrypoint.sh').replaceAll('@PROGRAM@', program);
  return {
    layers: [
      debianLayer(['libgomp1', 'libssl3', 'libstdc++6']),
      serverLayer(program, version),
      filesLayer(`${program}-scripts`, {
        user: { name: program, id: 999, directories: ['/data'] },
        files: { '/usr/local/bin/docker-entrypoint.sh': entrypoint },
      }),
    ],
    config: {
      Env: [`PATH=${systemPath}`],
      WorkingDir: '/data',
      Entrypoint: ['docker-entrypoint.sh'],
      Cmd: [`${program}-server`],
    },
  };
}

/** Every tag holds FalkorDB 4.16.3 in Redis 8.8. */
function falkordbImage(): Image {
  const { layers, config } = serverImage('redis', '8.8.0');
  const start = `${FALKORDB.home}/bin/run.sh`;
  return {
    layers: [...layers, moduleLayer, filesLayer('falkordb-scripts', { files: { [start]: asset('falkordb-run.sh') } })],
    config: {
      Env: [...config.Env, 'FALKORDB_ARGS=MAX_QUEUED_QUERIES 25 TIMEOUT 1000 RESULTSET_SIZE 10000'],
      Entrypoint: [start],
    },
  };
}

/** Every tag holds Debian's build, which unlike the official one needs the C library. */
const exporterLayer: Layer = {
  name: 'redis-exporter',
  inputs: 'prometheus-redis-exporter',
  async fill(root) {
    await debootstrap(root, 'extract', ['prometheus-redis-exporter']);
    await symlink('usr/bin/prometheus-redis-exporter', join(root, 'redis_exporter'));
  },
};

export const redisFamily: readonly Recipe[] = [
  { repository: 'docker.io/valkey/valkey', image: (tag) => serverImage('valkey', nearestBuild('valkey', tag)) },
  { repository: 'docker.io/library/redis', image: (tag) => serverImage('redis', nearestBuild('redis', tag)) },
  { repository: 'docker.io/falkordb/falkordb-server', image: falkordbImage },
  {
    repository: 'docker.io/oliver006/redis_exporter',
    image: () => ({
      layers: [exporterLayer],
      config: { Env: [], User: '59000:59000', Entrypoint: ['/redis_exporter'] },
    }),
  },
];
