// Keeps one connection to each pod, logged in as Keelson's own account.
import type { Pod } from '../../api/core.ts';
import type { Group, Link } from '../engine.ts';
import { dialMember } from '../tls.ts';
import { Connection, ServerError } from './connection.ts';

/** For the operator, replication and Sentinel. It stays fixed, so that every other password can change under load. */
export const INTERNAL_ACCOUNT = 'keelson';

export type Access = Pick<Group, 'name' | 'accounts' | 'members' | 'certificates'>;

export class Connections {
  readonly #dial: Link['dial'];
  readonly #port: number;
  readonly #onDrop: (podName: string) => void;
  readonly #open = new Map<string, { readonly uid?: string; readonly connection: Promise<Connection> }>();
  #closed = false;

  /** `onDrop` hears at once of a server that has ended, and of one that Sentinel has reconfigured. */
  constructor(dial: Link['dial'], port: number, onDrop: (podName: string) => void = () => {}) {
    this.#dial = dial;
    this.#port = port;
    this.#onDrop = onDrop;
  }

  /** The pod's connection, which is opened if there is none. */
  to(group: Access, pod: Pod | undefined, signal: AbortSignal): Promise<Connection> {
    if (!pod || this.#closed) return Promise.reject(new Error(`a member of ${group.name} has gone`));
    const { name, uid } = pod.metadata;
    const known = this.#open.get(name);
    if (known && known.uid === uid) return known.connection;
    this.#discard(name);

    const entry = { uid, connection: this.#logIn(group, pod, signal) };
    this.#open.set(name, entry);
    const forget = () => this.#open.get(name) === entry && this.#open.delete(name);
    entry.connection.then((connection) => connection.onClose(() => forget() && this.#onDrop(name)), forget);
    return entry.connection;
  }

  close(): void {
    this.#closed = true;
    for (const name of this.#open.keys()) this.#discard(name);
  }

  #discard(name: string): void {
    this.#open.get(name)?.connection.then(
      (connection) => connection.close(),
      () => {},
    );
    this.#open.delete(name);
  }

  async #logIn(group: Access, pod: Pod, signal: AbortSignal): Promise<Connection> {
    const { name, accounts } = group;
    const secret = `${name}-account-${INTERNAL_ACCOUNT}`;
    const account = accounts[INTERNAL_ACCOUNT];
    if (!account) throw new Error(`the Secret ${secret} is not there yet`);
    try {
      return await Connection.open(() => dialMember(this.#dial, group, pod, this.#port, signal), account, signal);
    } catch (error) {
      if (!(error instanceof ServerError && error.message.startsWith('WRONGPASS'))) throw error;
      throw new Error(`the password in ${secret} has changed; put it back, or stop and start the Cluster`);
    }
  }
}
