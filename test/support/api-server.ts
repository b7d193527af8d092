// A real etcd and kube-apiserver on loopback, with no controllers and no nodes. Each test file starts its own.
import { execFileSync, spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../src/kube/connect.ts';
import { toolPath } from '../../src/sandbox/index.ts';

export interface ApiServer {
  /** The path of a kubeconfig for an administrator. */
  readonly kubeconfig: string;
  readonly port: number;
  /** Holds cert.pem and key.pem: the server's certificate, its authority, and an administrator's certificate in one. */
  readonly directory: string;
  /** Kills the API server and starts it again on the same port and data. */
  restart(whileDown?: () => Promise<void>): Promise<void>;
  /** Makes etcd forget its history before this resourceVersion. */
  compact(resourceVersion: string): Promise<void>;
  stop(): Promise<void>;
}

const startLimitMs = 90_000;

export async function startApiServer(extraFlags: readonly string[] = []): Promise<ApiServer> {
  const etcdProgram = await toolPath('etcd');
  const serverProgram = await toolPath('kube-apiserver');
  const directory = mkdtempSync(join(tmpdir(), 'keelson-api-'));
  const [port = 0, etcdPort, peerPort] = await freePorts(3);
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const peerUrl = `http://127.0.0.1:${peerPort}`;
  const token = randomBytes(16).toString('hex');
  writeCertificate(directory);
  writeFileSync(join(directory, 'tokens.csv'), `${token},admin,admin,system:masters\n`);
  const kubeconfig = writeKubeconfig(
    join(directory, 'kubeconfig'),
    { server: `https://127.0.0.1:${port}`, 'certificate-authority': join(directory, 'cert.pem') },
    { token },
  );

  const etcd = launch(directory, etcdProgram, [
    '--data-dir=etcd',
    '--unsafe-no-fsync',
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
  ]);
  const flags = [
    `--etcd-servers=${etcdUrl}`,
    `--secure-port=${port}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    '--service-cluster-ip-range=10.96.0.0/16',
    '--tls-cert-file=cert.pem',
    '--tls-private-key-file=key.pem',
    '--client-ca-file=cert.pem',
    '--token-auth-file=tokens.csv',
    '--authorization-mode=RBAC',
    '--service-account-issuer=https://127.0.0.1',
    '--service-account-key-file=key.pem',
    '--service-account-signing-key-file=key.pem',
    // No controller makes the default service account, without which this plugin admits no pod.
    '--disable-admission-plugins=ServiceAccount',
    ...extraFlags,
  ];
  let server = launch(directory, serverProgram, flags);

  const self: ApiServer = {
    kubeconfig,
    port,
    directory,
    async restart(whileDown) {
      await kill(server);
      await whileDown?.();
      server = launch(directory, serverProgram, flags);
      await untilReady(self, [etcd, server]);
    },
    async compact(revision) {
      const body = JSON.stringify({ revision, physical: true });
      const reply = await fetch(`${etcdUrl}/v3/kv/compaction`, { method: 'POST', body });
      if (!reply.ok) throw new Error(`etcd did not compact: ${await reply.text()}`);
    },
    async stop() {
      await Promise.all([kill(server), kill(etcd)]);
      rmSync(directory, { recursive: true, force: true });
    },
  };
  try {
    await untilReady(self, [etcd, server]);
  } catch (error) {
    await self.stop();
    throw error;
  }
  return self;
}

export function writeKubeconfig(path: string, cluster: object, user: object): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
  };
  writeFileSync(path, JSON.stringify(config));
  return path;
}

/** Writes a self-signed cert.pem and its key.pem, good for 127.0.0.1 and the name api.test. */
export function writeCertificate(directory: string): void {
  const args = [
    'req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out cert.pem',
    '-subj /O=system:masters/CN=certified -addext subjectAltName=IP:127.0.0.1,DNS:api.test',
  ];
  execFileSync('openssl', args.join(' ').split(' '), { cwd: directory, stdio: 'pipe' });
}

function launch(directory: string, program: string, args: readonly string[]): ChildProcess {
  const log = openSync(join(directory, 'log'), 'a');
  // The kernel ends it with this process, even if a test run is killed before it can clean up.
  const command = ['--pdeathsig', 'KILL', program, ...args];
  const child = spawn('setpriv', command, { cwd: directory, stdio: ['ignore', log, log] });
  closeSync(log);
  return child;
}

function hasExited(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

async function kill(child: ChildProcess): Promise<void> {
  if (hasExited(child)) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}

async function untilReady({ kubeconfig, directory }: ApiServer, children: readonly ChildProcess[]): Promise<void> {
  const client = await connect({ kubeconfig });
  const giveUpAt = performance.now() + startLimitMs;
  for (;;) {
    try {
      for (const path of ['/readyz', '/api/v1/namespaces/default']) await client.requestText({ path, timeoutMs: 1000 });
      return client.close();
    } catch (cause) {
      if (children.some(hasExited) || performance.now() > giveUpAt) {
        const log = readFileSync(join(directory, 'log'), 'utf8').slice(-3000);
        throw new Error(`the API server did not start; its log ends:\n${log}`, { cause });
      }
      await sleep(100);
    }
  }
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
