// The demo itself: creates the example ZooKeeper, writes a value on one server and reads it on another.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { parse } from 'yaml';
import { Cluster } from '../api/kinds.ts';
import type { Client } from '../kube/client.ts';
import { exec } from '../kube/exec.ts';
import { packageDirectory } from '../sandbox/paths.ts';
import { lastLines } from '../sandbox/programs.ts';
import { progress } from '../sandbox/progress.ts';
import { until } from '../sandbox/until.ts';
import { demoNamespace, demoPod, demoZnode } from './demo-hints.ts';

export async function showZooKeeper(client: Client, signal?: AbortSignal): Promise<void> {
  const manifest = parse(await readFile(join(packageDirectory, 'examples/zookeeper.yaml'), 'utf8')) as Cluster;
  const cluster = { ...manifest, metadata: { ...manifest.metadata, namespace: demoNamespace } };
  progress(`Applying examples/zookeeper.yaml in namespace ${demoNamespace}; its image is fetched or made on first use`);
  await client.apply(Cluster, cluster);
  await untilRunning(client, cluster, signal);

  const value = `hello-${Date.now()}`;
  await zkCli(client, demoPod(0), [`create ${demoZnode}`, `set ${demoZnode} ${value}`]);
  progress(`Wrote ${value} to ${demoZnode} on ${demoPod(0)}`);
  // A follower may lag behind until it is asked to sync.
  const output = await zkCli(client, demoPod(2), [`sync ${demoZnode}`, `get ${demoZnode}`]);
  if (!output.includes(value)) throw new Error(`${demoPod(2)} did not return ${value}:\n${lastLines(output)}`);
  progress(`Read ${value} from ${demoZnode} on ${demoPod(2)}`);
}

async function untilRunning(client: Client, cluster: Cluster, signal?: AbortSignal): Promise<void> {
  let shown = '';
  await until(async () => {
    signal?.throwIfAborted();
    const { metadata, status } = (await client.get(Cluster, cluster.metadata)) ?? {};
    if (!status?.phase || status.observedGeneration !== metadata?.generation) return 'no operator has seen the Cluster';
    const report = [`ZooKeeper is ${status.phase}`, status.message].filter(Boolean).join(': ');
    if (report !== shown) progress(report.length > 110 ? `${report.slice(0, 109)}…` : report);
    shown = report;
    return status.phase === 'Running' ? undefined : report;
  }, 600);
}

/** Commands given on standard input share one session, and one that fails does not stop the next. */
async function zkCli(client: Client, pod: string, commands: readonly string[]): Promise<string> {
  const output = new PassThrough();
  const command = ['bash', '-c', 'printf "%s\\n" "$@" quit | zkCli.sh', 'bash', ...commands];
  const options = { container: 'zookeeper', command, stdout: output, stderr: output };
  const running = exec(client, { namespace: demoNamespace, name: pod }, options).finally(() => output.end());
  const [code, printed] = await Promise.all([running, text(output)]);
  if (code !== 0) throw new Error(`zkCli.sh failed on ${pod}:\n${lastLines(printed)}`);
  return printed;
}
