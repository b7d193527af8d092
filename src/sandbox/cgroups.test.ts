import { expect, test } from 'vitest';
import { cgroupDirectories } from './cgroups.ts';

test('on version 1 the sandbox nests below the caller in every hierarchy', () => {
  const membership = '3:name=systemd:/user.slice\n2:memory:/job:7\n1:cpu,cpuacct:/\n0::/user.slice\n';
  expect(cgroupDirectories(membership, 'k')).toEqual([
    '/sys/fs/cgroup/systemd/user.slice/k',
    '/sys/fs/cgroup/memory/job:7/k',
    '/sys/fs/cgroup/cpu,cpuacct/k',
  ]);
});

test('on version 2 the sandbox has one group below the root, even beside a stray version 1 hierarchy', () => {
  expect(cgroupDirectories('0::/user.slice/session-1.scope\n', 'k')).toEqual(['/sys/fs/cgroup/k']);
  expect(cgroupDirectories('1:net_cls:/\n0::/user.slice\n', 'k')).toEqual(['/sys/fs/cgroup/k']);
});
