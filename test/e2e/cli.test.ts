// A newcomer's first session, by the command alone, against a real ZooKeeper.
import { expect, test } from 'vitest';
import { kubeconfigPath } from '../../src/sandbox/index.ts';
import { claimsOf, podsOf, rolesOf } from '../support/clusters.ts';
import { bundle, startKeelson } from '../support/keelson.ts';
import { useNamespace } from '../support/namespace.ts';

const zk = { namespace: useNamespace('cli'), name: 'zk' };

const attempt = (line, input?) =>
  startKeelson(`-n ${zk.namespace} cluster ${line}`, { KUBECONFIG: kubeconfigPath }, input, bundle).ended;

async function run(line, input?) {
  const { code, stdout, stderr } = await attempt(line, input);
  expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

test('a Cluster is created, written to, operated and deleted, and its volumes stay', async () => {
  await run('create zookeeper zk --storage 1 --wait');
  expect(await run('list zk -o yaml')).toContain('phase: Running');
  await run('connect zk -- create /greeting hello');
  expect(await attempt('connect zk -- get /absent')).toMatchObject({ code: 1 });

  const [, follower] = /(zk-zookeeper-\d) +follower +serving/.exec(await run('describe zk'));
  await run(`promote zk --candidate ${follower} --timeout 2m`);
  expect((await rolesOf(zk))[follower]).toBe('leader');
  expect(await run('connect zk', 'get /greeting\n')).toContain('hello');
  expect(await run('logs zk')).toContain('LEADING');
  expect(await run('list-instances zk')).toMatch(new RegExp(`${follower} +zk +zookeeper +leader`));

  expect(await attempt('upgrade zk --service-version 1.0.0')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"1.0.0" is not offered'),
  });
  expect(await run('list-ops zk')).toMatch(/Switchover +zk +Succeed[^]*Upgrade +zk +Failed/);

  await run('delete zk --auto-approve');
  expect(await podsOf(zk)).toEqual([]);
  expect((await claimsOf(zk)).map(({ metadata }) => metadata.deletionTimestamp)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
