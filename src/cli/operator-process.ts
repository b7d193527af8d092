// The life of the operator's process: serve health, wait for the lease, run the controllers, hand the lease on.
import { randomBytes } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../kube/client.ts';
import { connect } from '../kube/connect.ts';
import type { ConnectOptions } from '../kube/connect.ts';
import { messageOf } from '../api/problems.ts';
import { serveHealth } from '../kube/health.ts';
import { acquireLease } from '../kube/lease.ts';
import type { Tenure } from '../kube/lease.ts';
import { createLogger } from '../kube/log.ts';
import type { Logger } from '../kube/log.ts';

export interface OperatorFlags extends ConnectOptions {
  readonly namespaces?: string[];
  readonly clusterDomain: string;
  readonly logLevel: string;
  readonly port?: number;
  readonly leaseNamespace?: string;
  readonly leaseName: string;
}

/** Resolves once the signal has aborted and all work has drained. */
export type RunControllers = (context: {
  client: Client;
  log: Logger;
  /** Empty for all of them. */
  namespaces: string[];
  clusterDomain: string;
  signal: AbortSignal;
}) => Promise<void>;

/** Short of the 30 s after which the kubelet kills a pod. */
const drainLimitMs = 20_000;

/** Resolves with the exit code. The caller must exit at once, since work may still be under way after a failure. */
export async function runOperator(flags: OperatorFlags, runControllers: RunControllers): Promise<number> {
  const log = createLogger(flags.logLevel);
  const signal = shutdownSignal(log);
  const client = await connect(flags);
  let isLeader = () => false;
  // A standby is ready too, or a rolling update would wait for ever on the replica that it is to replace.
  let standingBy = false;

  const port = flags.port ?? (client.inCluster ? 8080 : undefined);
  if (port !== undefined) {
    const { createMetrics } = await import('../kube/metrics.ts');
    const server = await serveHealth({
      port,
      host: client.inCluster ? undefined : '127.0.0.1',
      isReady: () => !signal.aborted && (standingBy || isLeader()),
      metrics: createMetrics(() => isLeader()),
    });
    log.info({ address: server.address() }, 'serving /healthz, /readyz and /metrics');
  }

  const lease = {
    name: flags.leaseName,
    namespace: flags.leaseNamespace ?? (process.env.POD_NAMESPACE || client.namespace),
    identity: identityOf(client),
  };
  const onWaiting = (holder: string) => {
    standingBy = true;
    log.info({ holder }, 'standing by while another replica holds the lease');
  };
  const onError = (error: unknown) => log.warn({ error: messageOf(error) }, 'could not reach the lease');
  const tenure = await acquireLease(client, { ...lease, onWaiting, onError }, signal);
  if (!tenure) return 0;
  isLeader = () => tenure.held();
  log.info({ lease, server: client.endpoint.server.origin }, 'holding the lease');

  const { namespaces = [], clusterDomain } = flags;
  // The controllers get their own connections and turns, so that a renewal never waits behind their requests.
  const guarded = client.guardedBy(isLeader);
  return lead(tenure, log, signal, () => runControllers({ client: guarded, log, namespaces, clusterDomain, signal }));
}

async function lead(tenure: Tenure, log: Logger, signal: AbortSignal, work: () => Promise<void>): Promise<number> {
  try {
    if (!signal.aborted) await Promise.race([work(), failOnLoss(tenure), failOnSlowDrain(signal)]);
  } catch (error) {
    // A shutdown while the caches fill rejects with the signal's own reason, and nothing has started by then.
    if (error !== signal.reason) {
      // The lease is left to run out, because writes may still be on their way.
      log.fatal({ err: error }, messageOf(error));
      if (tenure.lost.aborted && !signal.aborted) startAfresh();
      return 1;
    }
  }
  await tenure.release();
  log.info('stopped');
  return 0;
}

/**
 * Replaces this process with a new one, which waits for the lease again. An exit would leave that to the kubelet, whose
 * back-off grows to five minutes while an API server is overloaded. On Windows it does nothing.
 */
function startAfresh(): void {
  process.execve?.(process.execPath, [process.execPath, ...process.execArgv, ...process.argv.slice(1)]);
}

async function failOnLoss({ lost }: Tenure): Promise<never> {
  await once(lost, 'abort');
  throw lost.reason;
}

async function failOnSlowDrain(signal: AbortSignal): Promise<never> {
  await once(signal, 'abort');
  await sleep(drainLimitMs);
  throw new Error(`work was still running ${drainLimitMs / 1000} s after the signal to stop`);
}

function shutdownSignal(log: Logger): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(Infinity, controller.signal);
  for (const name of ['SIGTERM', 'SIGINT']) {
    // Once only: the same signal again ends the process without waiting.
    process.once(name, () => {
      log.info({ signal: name }, 'stopping');
      controller.abort();
    });
  }
  return controller.signal;
}

/** A pod runs one operator at a time, so its name will do. Any other machine may run several. */
function identityOf({ inCluster }: Client): string {
  return process.env.POD_NAME || (inCluster ? hostname() : `${hostname()}_${randomBytes(4).toString('hex')}`);
}
