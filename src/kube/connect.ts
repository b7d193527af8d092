// Finds the cluster as kubectl does: the flag, then KUBECONFIG or ~/.kube/config, then the pod's service account.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { Client } from './client.ts';
import { tokenFileCredentials } from './credentials.ts';
import type { Endpoint } from './transport.ts';

export interface ConnectOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
}

const serviceAccount = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Opens no connection: the first request does. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  return new Client(await findEndpoint(options));
}

async function findEndpoint({ kubeconfig, context }: ConnectOptions): Promise<Endpoint> {
  const candidates = process.env.KUBECONFIG
    ? process.env.KUBECONFIG.split(delimiter)
    : [join(homedir(), '.kube/config')];
  const paths = kubeconfig === undefined ? candidates.filter((path) => existsSync(path)) : [kubeconfig];
  if (paths.length > 0) {
    const { readKubeconfig } = await import('./kubeconfig.ts');
    return readKubeconfig(paths, context);
  }
  // Someone who names a file or a context does not mean whichever cluster this pod happens to be in.
  const host = process.env.KUBERNETES_SERVICE_HOST;
  if (host && context === undefined && !process.env.KUBECONFIG) return serviceAccountEndpoint(host);
  throw new Error(`found no kubeconfig at ${candidates.join(' or ')}; pass --kubeconfig or set KUBECONFIG`);
}

function serviceAccountEndpoint(host: string): Endpoint {
  const token = join(serviceAccount, 'token');
  if (!existsSync(token)) {
    throw new Error(`this pod has no token at ${token}; set automountServiceAccountToken or pass --kubeconfig`);
  }
  return {
    server: new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${process.env.KUBERNETES_SERVICE_PORT ?? 443}`),
    tls: { ca: readFileSync(join(serviceAccount, 'ca.crt'), 'utf8') },
    credentials: tokenFileCredentials(token),
    namespace: readFileSync(join(serviceAccount, 'namespace'), 'utf8').trim(),
    inCluster: true,
  };
}
