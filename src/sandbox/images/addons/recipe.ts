// Stand-ins for the images that KubeBlocks' ZooKeeper and Redis addon charts name. They hold the same servers as the rest.
import { readFileSync } from 'node:fs';
import { chmod, mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { busyboxLayer } from '../busybox.ts';
import { systemPath, type Image, type Layer, type Recipe } from '../image.ts';
import { debianLayer, filesLayer, javaHome } from '../layers.ts';
import { redisFamily } from '../redis/recipe.ts';
import { zookeeper } from '../zookeeper/recipe.ts';

const asset = (name: string): string => readFileSync(new URL(`./stand-in-${name}`, import.meta.url), 'utf8');

const BITNAMI_HOME = '/opt/bitnami/zookeeper';

/** Bitnami's directories, which any user of the root group may write, with `bin` and `lib` leading to the release. */
function bitnamiLayout(version: string): Layer {
  const release = `/apache-zookeeper-${version}-bin`;
  const directories = [
    `${BITNAMI_HOME}/conf`,
    `${BITNAMI_HOME}/logs`,
    '/bitnami/zookeeper/data',
    '/bitnami/zookeeper/log',
  ];
  return {
    name: `bitnami-zookeeper-${version}-layout`,
    inputs: { release, directories },
    async fill(root) {
      for (const directory of directories) {
        await mkdir(join(root, directory), { recursive: true });
        await chmod(join(root, directory), 0o775);
      }
      for (const name of ['bin', 'lib']) await symlink(join(release, name), join(root, BITNAMI_HOME, name));
    },
  };
}

function bitnamiZooKeeper(version: string): Image {
  const files = {
    '/entrypoint.sh': '#!/bin/sh\nexec "$@"\n',
    '/run.sh': '#!/bin/sh\nexec zkServer.sh start-foreground\n',
  };
  return {
    layers: [
      debianLayer(['netcat-openbsd', 'openssl', 'procps']),
      ...zookeeper.image(version).layers.filter(({ name }) => !name.startsWith('debian-')),
      bitnamiLayout(version),
      filesLayer('bitnami-zookeeper-scripts', { files }),
    ],
    config: {
      Env: [
        `PATH=${javaHome}/bin:${BITNAMI_HOME}/bin:${systemPath}`,
        `JAVA_HOME=${javaHome}`,
        `ZOOCFGDIR=${BITNAMI_HOME}/conf`,
        `ZOO_LOG_DIR=${BITNAMI_HOME}/logs`,
        // The client reads the same logback.xml as the server, and the chart takes its complaints for a failure.
        `JVMFLAGS=-Dzookeeper.log.dir=${BITNAMI_HOME}/logs`,
      ],
      User: '1001',
      Entrypoint: ['/entrypoint.sh'],
      Cmd: ['/run.sh'],
    },
  };
}

/** Redis Stack's tags name only the minor release. These hold an older server than the newest that the sandbox has. */
const STACK_SERVERS: Readonly<Record<string, string>> = { '7.2.0-v10': '7.2.4', '7.2.0-v14': '7.2.7' };

const redisStack = redisFamily
  .filter(({ repository }) => repository === 'docker.io/library/redis')
  .map(({ image }): Recipe => ({
    repository: 'docker.io/redis/redis-stack-server',
    image(tag) {
      const { layers, config } = image(STACK_SERVERS[tag] ?? tag);
      // A pod's status may show any name of identical images, and KubeBlocks then never counts that pod as ready.
      return { layers, config: { ...config, Env: [...config.Env, `REDIS_STACK_TAG=${tag}`] } };
    },
  }));

export const addonImages: readonly Recipe[] = [
  { repository: 'docker.io/apecloud/zookeeper', image: bitnamiZooKeeper },
  ...redisStack,
  {
    repository: 'docker.io/apecloud/dbctl',
    image: () => ({
      layers: [busyboxLayer, filesLayer('dbctl', { files: { '/bin/dbctl': asset('dbctl.sh') } })],
      config: { Env: [`PATH=${systemPath}`] },
    }),
  },
];
