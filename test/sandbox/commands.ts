// The commands that the sandbox's tests run, all from the host as a user would.
import { keelsonCommand, kubeconfigPath } from '../../src/sandbox/paths.ts';
import { run } from '../../src/sandbox/programs.ts';
import { toolPath } from '../../src/sandbox/tools.ts';

export function keelson(...parameters: string[]): Promise<string> {
  return run([...keelsonCommand, ...parameters], { name: 'keelson' });
}

export async function kubectl(parameters: string[], input?: string): Promise<string> {
  return run([await toolPath('kubectl'), `--kubeconfig=${kubeconfigPath}`, ...parameters], { input });
}

/** A BusyBox pod that serves its volume over HTTP as a user other than root. */
export async function startWebPod(namespace: string, name: string): Promise<void> {
  const metadata = { name, namespace };
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const container = {
    name: 'web',
    image: 'busybox:1.36',
    command: ['sh', '-c', 'echo hello >/data/index.html; echo started; exec httpd -f -p 8080 -h /data'],
    resources: { limits: { cpu: '500', memory: '64Mi' } },
    readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
  };
  const pod = {
    containers: [container],
    securityContext: { runAsUser: 1000, fsGroup: 2000 },
    terminationGracePeriodSeconds: 1,
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
  };
  const items = [
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: claim },
    { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, labels: { app: name } }, spec: pod },
  ];
  await kubectl(['wait', '--for=create', 'serviceaccount/default', '-n', namespace]);
  await kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  await kubectl(['wait', '--for=condition=Ready', '--timeout=120s', `pod/${name}`, '-n', namespace]);
}
