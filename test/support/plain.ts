// Definitions that are only a pod spec, for testing what Keelson does for every engine with pods that start at once.
import { afterAll, beforeAll } from 'vitest';
import type { Kind, KubeObject } from '../../src/api/kind.ts';
import { ComponentDefinition } from '../../src/api/kinds.ts';
import { restricted } from '../../src/engines/built-in.ts';
import { client } from './sandbox.ts';

/** Installs a definition while the calling file runs. Call it before `useNamespace`, so that it outlasts its Clusters. */
export function useDefinition<T extends KubeObject & { spec: object }>(
  kind: Kind<T>,
  name: string,
  spec: T['spec'],
): string {
  beforeAll(() =>
    client.create(kind, { apiVersion: kind.apiVersion, kind: kind.kind, metadata: { name }, spec } as T).then(() => {}),
  );
  afterAll(() => client.delete(kind, { name }));
  return name;
}

/** Its pods answer HTTP on port 8080 with their own name, and mount the volume `data` at /data. */
export function usePlainDefinition(name: string, fields: Partial<ComponentDefinition['spec']> = {}): string {
  const { pod, container } = restricted(1000);
  const script = 'hostname >/data/index.html; httpd -p 8080 -h /data; trap exit TERM; sleep inf & wait';
  const web = {
    ...container,
    name: 'web',
    image: 'docker.io/library/busybox:1.36',
    command: ['sh', '-c', script],
    ports: [{ name: 'http', containerPort: 8080 }],
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
  };
  const runtime = { ...pod, terminationGracePeriodSeconds: 2, containers: [web] };
  return useDefinition(ComponentDefinition, name, { runtime, podManagementPolicy: 'Parallel', ...fields });
}
