import { expect, test } from 'vitest';
import { parseReference, standInFor } from './catalog.ts';

test.each([
  ['busybox', 'docker.io/library/busybox', 'latest'],
  ['zookeeper:3.9.5', 'docker.io/library/zookeeper', '3.9.5'],
  ['docker.io/zookeeper:3.9.5', 'docker.io/library/zookeeper', '3.9.5'],
  ['valkey/valkey:9', 'docker.io/valkey/valkey', '9'],
  ['localhost:5000/tool', 'localhost:5000/tool', 'latest'],
  ['registry.k8s.io/pause:3.10', 'registry.k8s.io/pause', '3.10'],
])('%s is completed as the container runtime completes it', (reference, repository, tag) => {
  expect(parseReference(reference)).toEqual({ repository, tag });
});

test('an image or a version without a stand-in is refused with those that have one', () => {
  expect(() => standInFor('docker.io/library/nginx', '1')).toThrow(/nginx; it can make .*library\/zookeeper/);
  expect(() => standInFor('docker.io/library/zookeeper', '3.4.0')).toThrow(/3\.4\.0; choose 3\.8\.4/);
});
