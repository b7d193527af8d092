// The monitors of all components, where other controllers can hear what they have heard.
import { keyOf, type Ref } from '../../api/kind.ts';
import type { Engine } from '../../engines/engine.ts';
import type { PodAccess } from '../../kube/pod-access.ts';
import { Monitor } from './monitor.ts';

export class Monitors {
  readonly #access: PodAccess;
  readonly #monitors = new Map<string, Monitor>();
  readonly #listeners: ((component: Ref) => void)[] = [];

  constructor(access: PodAccess) {
    this.#access = access;
  }

  /** Calls the listener when a member says something new, or a step ends. */
  onNews(listener: (component: Ref) => void): void {
    this.#listeners.push(listener);
  }

  get(component: Ref): Monitor | undefined {
    return this.#monitors.get(keyOf(component));
  }

  open({ namespace, name }: Ref, engine: Engine): Monitor {
    const ref = { namespace, name };
    if (this.get(ref)?.engine !== engine) this.close(ref);
    const monitor =
      this.get(ref) ?? new Monitor(engine, this.#access, () => this.#listeners.forEach((listener) => listener(ref)));
    this.#monitors.set(keyOf(ref), monitor);
    return monitor;
  }

  close(component: Ref): void {
    this.get(component)?.close();
    this.#monitors.delete(keyOf(component));
  }

  closeAll(): void {
    for (const monitor of this.#monitors.values()) monitor.close();
    this.#monitors.clear();
  }
}
