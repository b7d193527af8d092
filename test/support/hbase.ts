// HBase as its own client and pages show it. Nothing here uses Keelson's driver, so the two cannot share a mistake.
import { readFileSync } from 'node:fs';
import type { ComponentSpec } from '../../src/api/cluster.ts';
import { claimTemplate, type ClusterSpec } from './clusters.ts';
import { HDFS, QUICK_JVM } from './hdfs.ts';
import { runInPod } from './pods.ts';
import { type Located, uniqueName } from './sandbox.ts';
import { startWriter, type Write } from './writer.ts';

const IMAGE = 'oci.stackable.tech/sdp/hbase:2.6.4-stackable26.7.0';

/** A component of masters or of region servers, with its data in the directory of that name in `startHdfs`'s HDFS. */
export function hbaseComponent(name: string, directory: string, fields: Partial<ComponentSpec> = {}): ComponentSpec {
  const variables = {
    'hbase.rootdir': `${HDFS}/${directory}`,
    'dfs.replication': '1',
    // A new active master otherwise waits several seconds for region servers that may still be coming.
    'hbase.master.wait.on.regionservers.timeout': '500',
    'hbase.master.wait.on.regionservers.interval': '500',
  };
  return {
    name,
    replicas: 2,
    resources: { limits: { memory: '1Gi' } },
    env: [{ name: 'HBASE_OPTS', value: QUICK_JVM }],
    configs: [{ name: 'hbase-config', variables }],
    ...fields,
  };
}

export const ONE_ZOOKEEPER: ComponentSpec = {
  name: 'zookeeper',
  replicas: 1,
  resources: { limits: { memory: '384Mi' } },
  env: [{ name: 'SERVER_JVMFLAGS', value: QUICK_JVM }],
  volumeClaimTemplates: [claimTemplate('data')],
};

/** Two masters, two region servers and one ZooKeeper server. `fields` are laid over the region servers. */
export function hbaseSpec({ name }: Located, fields?: Partial<ComponentSpec>): ClusterSpec {
  const componentSpecs = [hbaseComponent('regionserver', name, fields), hbaseComponent('master', name), ONE_ZOOKEEPER];
  return { clusterDef: 'hbase', componentSpecs };
}

function ask(pod: Located, port: number, request: string): Promise<string> {
  const script = 'exec 3<>"/dev/tcp/127.0.0.1/$1" && printf %s "$2" >&3 && cat <&3';
  return runInPod(pod, ['bash', '-c', script, 'bash', String(port), request]);
}

async function pageOf<T>(server: Located, path: string): Promise<T> {
  const port = /-master-\d+$/.test(server.name) ? 16010 : 16030;
  const response = await ask(server, port, `GET ${path} HTTP/1.0\r\n\r\n`);
  return JSON.parse(response.slice(response.indexOf('\r\n\r\n'))) as T;
}

/** The value that the running server has for a key. */
export async function settingOf(server: Located, key: string): Promise<string | undefined> {
  const { properties } = await pageOf<{ properties: { key: string; value: string }[] }>(server, '/conf?format=json');
  return properties.find((property) => property.key === key)?.value;
}

/** How many region servers this master counts as alive; none unless it is the active one. */
export async function liveServersOf(master: Located): Promise<number> {
  const path = '/jmx?qry=Hadoop:service=HBase,name=Master,sub=Server';
  const { beans } = await pageOf<{ beans: { numRegionServers: number }[] }>(master, path);
  return beans[0]?.numRegionServers ?? 0;
}

/** A Java client that writes to a table of six regions, which it creates if need be. */
export async function startHBaseWriter(namespace: string, quorum: string, znode = '/hbase') {
  const java = `exec java ${QUICK_JVM} -Xmx256m --add-opens=java.base/java.nio=ALL-UNNAMED -cp 'lib/*' "$@"`;
  const writer = await startWriter(
    { namespace, name: uniqueName('writer') },
    {
      image: IMAGE,
      command: ['bash', '-c', java, 'bash', '/writer/HBaseWriter.java', quorum, znode],
      files: { 'HBaseWriter.java': readFileSync(new URL('./HBaseWriter.java', import.meta.url), 'utf8') },
    },
  );
  async function answerTo(question: string) {
    const answer = await ask(writer.pod, 7000, `${question}\n`);
    if (!answer.endsWith('end\n')) throw new Error(`the client could not answer "${question}":\n${answer}`);
    const lines = answer.split('\n').map((line) => line.split(' '));
    return (kind: string) => lines.filter(([first]) => first === kind).map(([, ...words]) => words);
  }
  const podOf = (host = '') => host.split('.')[0] ?? '';
  return {
    ...writer,
    /** The keys of those writes that a scan does not find. */
    async missing(writes: readonly Write[]): Promise<string[]> {
      const stored = new Set((await answerTo('rows'))('row').flat());
      return writes.map(({ key }) => key).filter((key) => !stored.has(key));
    },
    /** The active master, the number of regions on each live server, and who is drained, all by pod name. */
    async servers() {
      const linesOf = await answerTo('servers');
      return {
        master: podOf(linesOf('master')[0]?.[0]),
        regions: Object.fromEntries(linesOf('server').map(([host, count]) => [podOf(host), Number(count)])),
        draining: linesOf('draining').map(([host]) => podOf(host)),
      };
    },
  };
}
