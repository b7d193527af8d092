// Backups by the command and by requests, down to a restore from the repository alone.
import { expect, test } from 'vitest';
import { kubeconfigPath } from '../../src/sandbox/index.ts';
import { useRepository } from '../support/backup-repository.ts';
import { valkey } from '../support/backup-samples.ts';
import { createCluster, deleteCluster, untilPhase } from '../support/clusters.ts';
import { bundle, startKeelson } from '../support/keelson.ts';
import { useNamespace } from '../support/namespace.ts';
import { requestsFor } from '../support/requests.ts';
import { client } from '../support/sandbox.ts';

const repoName = useRepository();
const namespace = useNamespace('commands');
const [first, second, third] = ['first', 'second', 'third'].map((name) => ({ namespace, name }));
let data;

const attempt = (line) =>
  startKeelson(`-n ${namespace} cluster ${line}`, { KUBECONFIG: kubeconfigPath }, '', bundle).ended;

async function run(line) {
  const { code, stdout, stderr } = await attempt(line);
  expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

test('a request takes a backup, and another makes a Cluster of it but overwrites none', async () => {
  await createCluster(first, { ...valkey.spec(1), backup: { method: valkey.method, repoName } });
  await untilPhase(first);
  await valkey.seed(first);
  data = await valkey.survey(first);
  await requestsFor(client, first).run({ type: 'Backup', backup: { backupName: 'asked' } });

  const restore = { type: 'Restore', restore: { backupName: 'asked' } } as const;
  expect((await requestsFor(client, first).run(restore, 'Failed')).message).toContain('already a Cluster first');
  await requestsFor(client, second).run(restore);
  expect(await valkey.survey(second)).toEqual(data);
  await deleteCluster(second);
});

test('the command takes, shows and deletes backups', async () => {
  expect((await attempt('backup first --method aof')).stderr).toContain('no point-in-time recovery; choose datafile');
  await run('backup first --name kept --deletion-policy Retain');
  expect(await run('list-backups first')).toMatch(/asked +first +Completed[^]*kept +first +Completed/);
  expect(await run('describe-backup kept')).toMatch(/Of: +valkey of Cluster first[^]*its data stays/);
  expect(await attempt('delete-backup kept')).toMatchObject({ code: 1 });
  await run('delete-backup asked kept --auto-approve');
  expect(await run('list-backups')).toBe('');
});

test('the repository alone lists and restores what was retained', async () => {
  await deleteCluster(first);
  const [path, ...others] = (await run(`list-backups --repository ${repoName} -o name`)).trim().split('\n');
  expect([path, others]).toEqual([expect.stringContaining('/kept-'), []]);
  await run(`restore third --repository ${repoName} --path ${path}`);
  expect(await valkey.survey(third)).toEqual(data);
});
