// A real HDFS as two plain pods: a NameNode and one DataNode.
import { Pod, Service } from '../../src/api/core.ts';
import { restricted } from '../../src/engines/built-in.ts';
import { logsOf } from './pods.ts';
import { client } from './sandbox.ts';
import { eventually } from './wait.ts';

export const HDFS = 'hdfs://namenode:8020';

/** Without the optimising compiler and the verifier, these large programs start in far less CPU time. */
export const QUICK_JVM =
  '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote';

const SETTINGS = Object.entries({
  'fs.defaultFS': HDFS,
  'dfs.namenode.rpc-bind-host': '0.0.0.0',
  'dfs.namenode.datanode.registration.ip-hostname-check': false,
  'dfs.permissions.enabled': false,
  'dfs.heartbeat.interval': 1,
}).map(([key, value]) => `-D${key}=${value}`);

function podOf(namespace: string, name: string, script: string): Pod {
  const { pod, container } = restricted(1000);
  const command = ['bash', '-c', script, 'bash', ...SETTINGS];
  const env = [
    { name: 'HADOOP_OPTS', value: QUICK_JVM },
    { name: 'HADOOP_HEAPSIZE_MAX', value: '256m' },
  ];
  // A pod that asks for nothing gets almost no processor time beside those that do.
  const resources = { limits: { memory: '512Mi' } };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, name, labels: { hdfs: name } },
    spec: {
      ...pod,
      terminationGracePeriodSeconds: 1,
      containers: [{ ...container, name, image: 'docker.io/apache/hadoop:3.4.2', command, env, resources }],
    },
  };
}

/** Returns once files can be written. */
export async function startHdfs(namespace: string): Promise<void> {
  const namenode = { namespace, name: 'namenode' };
  const spec = { selector: { hdfs: namenode.name }, ports: [{ port: 8020 }] };
  await client.create(Service, { apiVersion: 'v1', kind: 'Service', metadata: namenode, spec });
  await client.create(Pod, podOf(namespace, namenode.name, 'hdfs namenode "$@" -format && exec hdfs namenode "$@"'));
  await client.create(Pod, podOf(namespace, 'datanode', 'exec hdfs datanode "$@"'));
  // The first pod on a machine waits for its image to be built.
  await eventually('the DataNode to report in', async () => (await logsOf(namenode)).includes('processReport'), {
    seconds: 500,
    intervalMs: 500,
    explain: () => logsOf(namenode, { tailLines: 20 }),
  });
}
