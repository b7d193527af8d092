// The stand-ins for Stackable's HBase image and Apache's Hadoop image: the real servers' jars, in those layouts.
import { readFileSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Image, type Layer, type Recipe, systemPath } from '../image.ts';
import { debianLayer, filesLayer, javaHome, javaLayer } from '../layers.ts';
import { mavenLayer } from '../maven.ts';

const HBASE = { version: '2.6.4', home: '/stackable/hbase' };
const HADOOP = { version: '3.4.2', home: '/opt/hadoop' };
const LOG4J = '2.17.2';

const asset = (name: string): string => readFileSync(new URL(`./stand-in-${name}`, import.meta.url), 'utf8');
const system = [debianLayer(['libgomp1', 'libssl3', 'libstdc++6']), javaLayer];
const environment = (home: string) => [
  `PATH=${javaHome}/bin:${systemPath}:${home}/bin`,
  `JAVA_HOME=${javaHome}`,
  'LANG=C.UTF-8',
];
/** The web pages are in no jar. A server needs their directories, and serves /conf and /jmx without them. */
const webApps = (parent: string, ...names: string[]) => [...names, 'static'].map((name) => `${parent}/${name}`);

/** HBase logs with Log4j 2, and its distribution leaves out the older library that Hadoop's jars bring along. */
function hbaseJars(): Layer {
  const server = `org.apache.hbase:hbase-server:${HBASE.version}-hadoop3`;
  const directory = `${HBASE.home}/lib`;
  const logging = ['core', 'slf4j-impl', '1.2-api'].map((name) => `org.apache.logging.log4j:log4j-${name}:${LOG4J}`);
  const jars = mavenLayer(`hbase-${HBASE.version}-jars`, {
    directory,
    versionsFrom: server,
    artifacts: [server, ...logging],
  });
  return {
    ...jars,
    async fill(root) {
      await jars.fill(root);
      const older = (await readdir(join(root, directory))).filter((name) => name.includes('reload4j'));
      await Promise.all(older.map((name) => rm(join(root, directory, name))));
    },
  };
}

function hbaseImage(tag: string): Image {
  if (!tag.startsWith(`${HBASE.version}-stackable`))
    throw new Error(`the sandbox has no stand-in for HBase ${tag}; choose ${HBASE.version}`);
  const directories = [`${HBASE.home}/conf`, ...webApps(`${HBASE.home}/hbase-webapps`, 'master', 'regionserver')];
  const scripts = filesLayer('hbase-scripts', {
    user: { name: 'stackable', id: 1000, directories },
    files: { [`${HBASE.home}/bin/hbase`]: asset('hbase.sh') },
  });
  return {
    layers: [...system, hbaseJars(), scripts],
    config: {
      Env: [...environment(HBASE.home), `HBASE_CONF_DIR=${HBASE.home}/conf`, 'HOME=/stackable'],
      User: '1000',
      WorkingDir: HBASE.home,
    },
  };
}

/** HDFS alone, with no YARN. */
function hadoopImage(tag: string): Image {
  const { version, home } = HADOOP;
  if (tag !== version) throw new Error(`the sandbox has no stand-in for Hadoop ${tag}; choose ${version}`);
  const jars = mavenLayer(`hadoop-${version}-jars`, {
    directory: `${home}/share/hadoop`,
    versionsFrom: `org.apache.hadoop:hadoop-project:${version}`,
    artifacts: [
      ...['common', 'hdfs', 'hdfs-client'].map((name) => `org.apache.hadoop:hadoop-${name}:${version}`),
      'org.slf4j:slf4j-reload4j',
    ],
  });
  const scripts = filesLayer('hadoop-scripts', {
    user: { name: 'hadoop', id: 1000, directories: webApps(`${home}/webapps`, 'hdfs', 'datanode') },
    files: {
      [`${home}/bin/hdfs`]: asset('hdfs.sh'),
      [`${home}/etc/hadoop/log4j.properties`]: asset('log4j.properties'),
    },
  });
  return {
    layers: [...system, jars, scripts],
    config: { Env: [...environment(home), `HADOOP_CONF_DIR=${home}/etc/hadoop`], User: '1000', WorkingDir: home },
  };
}

export const hbaseAndHadoop: readonly Recipe[] = [
  { repository: 'oci.stackable.tech/sdp/hbase', image: hbaseImage },
  { repository: 'docker.io/apache/hadoop', image: hadoopImage },
];
