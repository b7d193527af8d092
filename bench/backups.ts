// Row 14: backs up a Valkey server to the sandbox's store and restores it, at a size and at ten times that.
import { formatBytes } from '../src/backup/progress.ts';
import { closeRepository, deleteBackup, openRepository, restore, takeBackup } from '../test/support/backups.ts';
import { claimTemplate, createCluster, deleteCluster, untilPhase } from '../test/support/clusters.ts';
import { runInPod } from '../test/support/pods.ts';
import { cli, primaryOf, standaloneSpec } from '../test/support/redis.ts';
import { type Bench, repeat, timed } from './measure.ts';
import type { Result, Sample } from './report.ts';

/** Each value is a megabyte of random Base64, which compresses to three quarters. */
const FILL = `for n in $(seq "$1"); do head -c 750000 /dev/urandom | base64 -w0 | valkey-cli -x set "key:$n" >/dev/null; done`;

type Measured = Sample & { readonly peakMemory: number };

async function trials({ namespace, repeats }: Bench, megabytes: number) {
  const [original, copy] = [
    { namespace, name: 'original' },
    { namespace, name: 'copy' },
  ];
  const spec = standaloneSpec('valkey', {
    replicas: 1,
    disableExporter: true,
    resources: { limits: { memory: `${2 * megabytes + 256}Mi` } },
    volumeClaimTemplates: [claimTemplate('data', `${4 * megabytes + 1024}Mi`)],
  });
  await createCluster(original, { ...spec, backup: { method: 'datafile', repoName: namespace } });
  await untilPhase(original);
  await runInPod(await primaryOf(original), ['sh', '-c', FILL, 'sh', String(megabytes)], { seconds: 900 });

  const results = await repeat(repeats, async () => {
    const [backup, saving] = await measured(
      () => takeBackup(original, 'valkey'),
      ({ status }) => status,
    );
    const [, restoring] = await measured(
      () => restore(copy, spec, backup),
      (status) => status,
    );
    const keys = Number(await cli(await primaryOf(copy), 'dbsize'));
    if (keys !== megabytes) throw new Error(`${keys} of ${megabytes} keys were restored`);
    await deleteCluster(copy);
    await deleteBackup(backup);
    return { saving, restoring };
  });
  await deleteCluster(original);
  return results;
}

async function measured<T>(
  work: () => Promise<T>,
  statusOf: (result: T) => { peakMemory?: string },
): Promise<[T, Measured]> {
  let result!: T;
  const sample = await timed(async () => ((result = await work()), Date.now()));
  return [result, { ...sample, peakMemory: Number(statusOf(result).peakMemory) }];
}

function noteOf(samples: readonly Measured[], megabytes: number): string {
  const ms = samples.map((sample) => sample.ms).toSorted((a, b) => a - b)[Math.ceil(samples.length / 2) - 1] ?? NaN;
  const peak = Math.max(...samples.map(({ peakMemory }) => peakMemory));
  return `${(megabytes / (ms / 1000)).toPrecision(3)} MB/s; the Job's peak memory ${formatBytes(peak)}`;
}

export async function* backups(bench: Bench): AsyncGenerator<Result> {
  await openRepository(bench.namespace);
  try {
    for (const megabytes of [bench.backupMegabytes, bench.backupMegabytes * 10]) {
      const results = await trials(bench, megabytes);
      for (const [step, work] of [
        ['saving', `back up ${megabytes} MB → Completed`],
        ['restoring', `restore ${megabytes} MB → Running`],
      ] as const) {
        const samples = results.map((result) => result[step]);
        yield { row: 14, work: `Valkey: ${work}`, samples, note: noteOf(samples, megabytes) };
      }
    }
  } finally {
    await closeRepository(bench.namespace);
  }
}
