// Keeps one component's reports fresh. It works outside the queue, so a member that does not answer holds up no worker.
import { isDeepStrictEqual } from 'node:util';
import type { Pod } from '../../api/core.ts';
import { messageOf } from '../../api/problems.ts';
import type { Driver, Engine, Group, Peer, Report, Reports } from '../../engines/engine.ts';
import type { PodAccess } from '../../kube/pod-access.ts';
import { Stepper } from '../stepper.ts';
import { Reloader } from '../tls/reloader.ts';

const STEADY_MS = 5000;
const FASTEST_MS = 50;
const PROBE_DEADLINE_MS = 5000;

interface Watch {
  pod: Pod;
  report?: Report;
  /** Why there is no report. */
  silence?: string;
  probes: number;
  /** Whether the next probe is to take nothing over from earlier ones. */
  thorough?: boolean;
  /** When something last happened to this member. The longer ago, the slower it is probed. */
  stirredAt: number;
  timer?: NodeJS.Timeout;
  /** The probe under way, and the one that is to follow it. */
  running?: Promise<void>;
  queued?: Promise<void>;
}

/** A new container is a new server, even in the same pod. */
const incarnationOf = ({ status }: Pod): string =>
  `${status?.podIP} ${status?.containerStatuses?.map(({ containerID }) => containerID).join()}`;

export class Monitor {
  readonly engine: Engine;
  readonly driver: Driver;
  readonly stepper: Stepper;
  readonly reloader: Reloader;
  /** The digest of parameters that a server has rejected, and its words. */
  refusal?: { readonly digest: string; readonly message: string };
  readonly #notify: () => void;
  readonly #watches = new Map<string, Watch>();
  #group?: Group;
  #informed = false;

  constructor(engine: Engine, access: PodAccess, notify: () => void) {
    this.engine = engine;
    this.#notify = notify;
    this.stepper = new Stepper(() => this.refresh(), notify);
    this.driver = engine.connect({ ...access, wake: notify, changed: (name) => this.#stir(name) });
    this.reloader = new Reloader(notify);
  }

  /** Follows the group's present pods, and forgets what their predecessors said. */
  track(group: Group): void {
    this.#group = group;
    const pods = new Map(group.members.flatMap(({ name, pod }) => (pod?.status?.podIP ? [[name, pod] as const] : [])));
    for (const [name, watch] of this.#watches) {
      if (pods.get(name)?.metadata.uid !== watch.pod.metadata.uid) this.#forget(name);
    }
    for (const [name, pod] of pods) {
      const watch = this.#watches.get(name);
      const isNew = !watch || incarnationOf(watch.pod) !== incarnationOf(pod);
      this.#watches.set(name, Object.assign(watch ?? { probes: 0, stirredAt: 0 }, { pod }));
      if (isNew) this.#stir(name);
    }
  }

  /** False until the members have had their first say. Before that, silence means nothing. */
  get informed(): boolean {
    return (this.#informed ||= [...this.#watches.values()].every(
      ({ report, silence, probes }) => silence || report?.steady || probes > 1,
    ));
  }

  get reports(): Reports {
    return new Map([...this.#watches].flatMap(([name, { report }]) => (report ? [[name, report] as const] : [])));
  }

  /** For other components. Their own peers are left out, or each would keep the other's whole past alive. */
  get heard(): Peer['heard'] {
    return this.#group && this.informed ? { group: { ...this.#group, peers: [] }, reports: this.reports } : undefined;
  }

  /** Why a member has no report. */
  silenceOf(name: string): string | undefined {
    return this.#watches.get(name)?.silence;
  }

  /** Replaces every report with one that is newer than this call. A member that has none stays unknown. */
  async refresh(): Promise<void> {
    for (const watch of this.#watches.values()) watch.thorough = true;
    await Promise.all([...this.#watches.values()].filter(({ report }) => report).map((watch) => this.#probe(watch)));
  }

  close(): void {
    for (const name of this.#watches.keys()) this.#forget(name);
    this.reloader.close();
    this.driver.close();
  }

  #forget(name: string): void {
    clearTimeout(this.#watches.get(name)?.timer);
    this.#watches.delete(name);
  }

  #stir(name: string): void {
    const watch = this.#watches.get(name);
    if (!watch) return;
    watch.stirredAt = performance.now();
    void this.#probe(watch);
  }

  #probe(watch: Watch): Promise<void> {
    if (watch.running) {
      return (watch.queued ??= watch.running.then(() => {
        watch.queued = undefined;
        return this.#probe(watch);
      }));
    }
    clearTimeout(watch.timer);
    return (watch.running = this.#ask(watch).finally(() => (watch.running = undefined)));
  }

  async #ask(watch: Watch): Promise<void> {
    const isWatched = () => this.#watches.get(watch.pod.metadata.name) === watch;
    if (!this.#group || !isWatched()) return;
    const { report: before, thorough } = watch;
    watch.thorough = false;
    try {
      watch.report = await this.driver.probe(watch.pod, this.#group, AbortSignal.timeout(PROBE_DEADLINE_MS), thorough);
      watch.silence = undefined;
    } catch (error) {
      watch.report = undefined;
      watch.silence = messageOf(error);
    }
    if (!isWatched()) return;
    const changed = !isDeepStrictEqual(before, watch.report);
    if (changed) watch.stirredAt = performance.now();
    if (watch.probes++ < 2 || changed) this.#notify();
    const quietFor = performance.now() - watch.stirredAt;
    const pause = watch.report?.steady ? STEADY_MS : Math.min(Math.max(quietFor / 100, FASTEST_MS), STEADY_MS);
    watch.timer = setTimeout(() => void this.#probe(watch), pause).unref();
  }
}
