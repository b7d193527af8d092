import { expect, test } from 'vitest';
import { admits, pathProblem } from './znode-rules.ts';

const znode = (name, path, namespace = 'demo') => ({
  metadata: { name, namespace, uid: name },
  status: { held: { path } },
});
const mine = znode('mine', '/mine');
const others = [mine, znode('theirs', '/apps/theirs'), znode('far', '/far', 'elsewhere')];

test.each(['/mine', '/apps/theirs-too', '/a/b.c'])('%s may be had', (path) => {
  expect(pathProblem(mine, path, others)).toBeUndefined();
});

test.each([
  ['/', "everyone's data"],
  ['/zookeeper/quota', "ZooKeeper's own"],
  ['/apps/theirs', 'ZookeeperZnode theirs'],
  ['/apps', 'ZookeeperZnode theirs'],
  ['/apps/theirs/below', 'ZookeeperZnode theirs'],
  ['/far', 'a ZookeeperZnode in another namespace'],
  ...['relative', '/a/', '//', '/a/..', '/a,b', '/a\n'].map((path) => [path, 'write a path']),
])('%j is refused', (path, problem) => {
  expect(pathProblem(mine, path, others)).toContain(problem);
});

test('another namespace needs consent', () => {
  const sharedWith = (value) => ({
    metadata: { namespace: 'home', annotations: { 'keelson.dev/shared-with': value } },
  });
  expect([undefined, 'other', 'other, demo', '*'].map((value) => admits(sharedWith(value), mine))).toEqual([
    false,
    false,
    true,
    true,
  ]);
});
