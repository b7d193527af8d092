// The stand-in for the official ZooKeeper image: the real server's jars, in the official layout.
import { readFileSync } from 'node:fs';
import { systemPath, type Image, type Recipe } from '../image.ts';
import { debianLayer, filesLayer, javaHome, javaLayer } from '../layers.ts';
import { mavenLayer } from '../maven.ts';

const versions = ['3.8.4', '3.8.6', '3.9.2', '3.9.4', '3.9.5'];

/** Every version gets this release of the metrics provider, because not every mirror has the others. */
const metricsVersion = '3.9.4';

function asset(name: string): string {
  return readFileSync(new URL(`./stand-in-${name}`, import.meta.url), 'utf8');
}

function image(version: string): Image {
  if (!versions.includes(version)) {
    throw new Error(`the sandbox has no stand-in for ZooKeeper ${version}; choose ${versions.join(', ')}`);
  }
  const home = `/apache-zookeeper-${version}-bin`;
  const jars = mavenLayer(`zookeeper-${version}-jars`, {
    directory: `${home}/lib`,
    versionsFrom: `org.apache.zookeeper:parent:${version}`,
    artifacts: [
      `org.apache.zookeeper:zookeeper:${version}`,
      `org.apache.zookeeper:zookeeper-prometheus-metrics:${metricsVersion}`,
      'ch.qos.logback:logback-classic',
      'com.fasterxml.jackson.core:jackson-databind',
      'commons-cli:commons-cli',
      'io.dropwizard.metrics:metrics-core',
      'org.eclipse.jetty:jetty-server',
      'org.eclipse.jetty:jetty-servlet',
      'org.xerial.snappy:snappy-java',
    ],
  });
  const scripts = filesLayer(`zookeeper-${version}-scripts`, {
    user: { name: 'zookeeper', id: 1000, directories: ['/conf', '/data', '/datalog', '/logs'] },
    files: {
      '/docker-entrypoint.sh': asset('zookeeper-entrypoint.sh'),
      '/conf/logback.xml': asset('logback.xml'),
      ...Object.fromEntries(
        ['zkCli.sh', 'zkEnv.sh', 'zkServer.sh'].map((name) => [`${home}/bin/${name}`, asset(name)]),
      ),
    },
  });
  return {
    layers: [debianLayer(['gosu', 'netcat-openbsd', 'procps', 'wget']), javaLayer, jars, scripts],
    config: {
      Env: [
        `PATH=${javaHome}/bin:${systemPath}:${home}/bin`,
        `JAVA_HOME=${javaHome}`,
        'LANG=C.UTF-8',
        'ZOOCFGDIR=/conf',
        'ZOO_CONF_DIR=/conf',
        'ZOO_DATA_DIR=/data',
        'ZOO_DATA_LOG_DIR=/datalog',
        'ZOO_LOG_DIR=/logs',
      ],
      WorkingDir: home,
      Entrypoint: ['/docker-entrypoint.sh'],
      Cmd: ['zkServer.sh', 'start-foreground'],
    },
  };
}

export const zookeeper: Recipe = { repository: 'docker.io/library/zookeeper', image };
