// Remembers computed values together with what each was computed from, and drops a value when any of that changes.

export class Memo {
  readonly #outcomes = new Map<string, { readonly value: unknown } | { readonly error: unknown }>();
  /** Who has read each key, and what each has read. */
  readonly #readers = new Map<string, Set<string>>();
  readonly #reads = new Map<string, Set<string>>();
  readonly #onDrop: (key: string) => void;
  #computing?: string;

  constructor(onDrop: (key: string) => void) {
    this.#onDrop = onDrop;
  }

  /** Says that the value being computed depends on `key`. */
  read(key: string): void {
    const reader = this.#computing;
    if (reader === undefined) return;
    this.#readers.set(key, (this.#readers.get(key) ?? new Set<string>()).add(reader));
    this.#reads.set(reader, (this.#reads.get(reader) ?? new Set<string>()).add(key));
  }

  isRead(key: string): boolean {
    return this.#readers.has(key);
  }

  /** A failure is remembered like a value. */
  remember<T>(key: string, compute: () => T): T {
    this.read(key);
    const outcome = this.#outcomes.get(key) ?? this.#compute(key, compute);
    if ('error' in outcome) throw outcome.error;
    return outcome.value as T;
  }

  /** Drops the value under `key`, if there is one, and all that were computed from it. */
  changed(key: string): void {
    for (const source of this.#reads.get(key) ?? []) {
      const readers = this.#readers.get(source);
      if (readers?.delete(key) && readers.size === 0) this.#readers.delete(source);
    }
    this.#reads.delete(key);
    if (this.#outcomes.delete(key)) this.#onDrop(key);
    const readers = this.#readers.get(key) ?? [];
    this.#readers.delete(key);
    for (const reader of readers) this.changed(reader);
  }

  #compute(key: string, compute: () => unknown) {
    const outer = this.#computing;
    this.#computing = key;
    let outcome;
    try {
      outcome = { value: compute() };
    } catch (error) {
      outcome = { error };
    }
    this.#computing = outer;
    this.#outcomes.set(key, outcome);
    return outcome;
  }
}
