// A first-in, first-out list in constant time: Array.shift copies a long array.

interface Link<T> {
  readonly value: T;
  next?: Link<T>;
}

export class Fifo<T> {
  #first?: Link<T>;
  #last?: Link<T>;

  get empty(): boolean {
    return !this.#first;
  }

  push(value: T): void {
    const link = { value };
    if (this.#last) this.#last.next = link;
    else this.#first = link;
    this.#last = link;
  }

  shift(): T | undefined {
    const link = this.#first;
    this.#first = link?.next;
    if (!this.#first) this.#last = undefined;
    return link?.value;
  }
}
