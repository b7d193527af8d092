// Prometheus metrics. Nothing here runs between scrapes but the counting itself.
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { telemetry } from './telemetry.ts';

export interface Metrics {
  readonly contentType: string;
  render(): Promise<string>;
}

export function createMetrics(isLeader: () => boolean): Metrics {
  const registry = new Registry();
  const registers = [registry];

  const requests = new Counter({
    name: 'keelson_api_requests_total',
    help: 'Requests to the API server. The code is 0 when no answer came.',
    labelNames: ['verb', 'kind', 'code'],
    registers,
  });
  telemetry.on('request', (verb, kind, code) => requests.inc({ verb, kind, code }));

  const reconciles = new Counter({
    name: 'keelson_reconciles_total',
    help: 'Reconciles, by how they ended: done, requeue or error.',
    labelNames: ['controller', 'result'],
    registers,
  });
  const durations = new Histogram({
    name: 'keelson_reconcile_duration_seconds',
    help: 'How long reconciles took.',
    labelNames: ['controller'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
    registers,
  });
  telemetry.on('reconcile', (controller, result, seconds) => {
    reconciles.inc({ controller, result });
    durations.observe({ controller }, seconds);
  });

  const depth = new Gauge({
    name: 'keelson_queue_depth',
    help: 'Objects that are waiting for a worker.',
    labelNames: ['controller'],
    registers,
  });
  telemetry.on('depth', (controller, waiting) => depth.set({ controller }, waiting));

  // The library's default metrics would wake the process every 10 ms to sample the event loop.
  const gauge = (name: string, help: string, read: () => number) =>
    new Gauge({
      name,
      help,
      registers,
      collect() {
        this.set(read());
      },
    });
  const seconds = (name: string, help: string, read: () => number) =>
    new Counter({
      name,
      help,
      registers,
      collect() {
        this.reset();
        this.inc(read());
      },
    });

  gauge('keelson_leader', '1 while this replica holds the lease.', () => Number(isLeader()));
  gauge('process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss());
  gauge('process_start_time_seconds', 'When the process started, in Unix time.', () => performance.timeOrigin / 1000);
  gauge('nodejs_heap_size_used_bytes', 'JavaScript heap in use.', () => process.memoryUsage().heapUsed);
  seconds('process_cpu_seconds_total', 'User and system CPU time.', () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });
  seconds('nodejs_eventloop_active_seconds_total', 'Time in which the event loop was busy.', () => {
    return performance.eventLoopUtilization().active / 1000;
  });

  return { contentType: registry.contentType, render: () => registry.metrics() };
}
