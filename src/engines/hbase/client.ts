// What Keelson asks of HBase's servers. Connections stay open, so a server's end is heard of at once.
import type { Duplex } from 'node:stream';
import * as z from 'zod';
import type { Pod } from '../../api/core.ts';
import type { Link } from '../engine.ts';
import { type Daemon, MASTER, REGION_SERVER } from './daemons.ts';
import type { Connection, Service } from './rpc.ts';

/** One life of a server: a restart gives it another name. */
const serverName = z.object({ host: z.string(), port: z.number(), startedAt: z.number() });
export type ServerName = z.infer<typeof serverName>;

const servers = z.array(serverName);
const ANSWERS = {
  activeMaster: z.object({ server: serverName.optional() }),
  status: z.object({ status: z.object({ balancerOn: z.boolean(), servers }) }),
  draining: z.object({ servers }),
  info: z.object({ info: z.object({ server: serverName }) }),
  regions: z.object({ regions: z.array(z.unknown()) }),
  balance: z.object({ ran: z.boolean() }),
};

/** The active master's word on the region servers. */
export interface Roster {
  readonly live: readonly ServerName[];
  /** Those that are given no new regions. */
  readonly draining: readonly ServerName[];
  readonly balancerOn: boolean;
}

/** A server's own refusal, as opposed to its silence. */
export class HBaseError extends Error {
  /** The name of the Java class, without its package. */
  readonly exception: string;

  constructor({ exception, message }: { exception: string; message: string }) {
    super(message);
    this.exception = exception;
  }
}

/** For a `catch`: these exceptions become undefined. */
export const tolerate =
  (...exceptions: string[]) =>
  (error: unknown): undefined => {
    if (!(error instanceof HBaseError && exceptions.includes(error.exception))) throw error;
  };

export class Client {
  readonly #link: Pick<Link, 'dial' | 'changed'>;
  readonly #connections = new Map<string, Promise<Connection>>();
  #closed = false;

  constructor(link: Pick<Link, 'dial' | 'changed'>) {
    this.#link = link;
  }

  /** Whom this master, active or not, takes to be the active one. */
  async activeMaster(master: Pod, signal: AbortSignal): Promise<ServerName | undefined> {
    const answer = await this.#call(master, MASTER, 'ClientMetaService', 'GetActiveMaster', signal);
    return ANSWERS.activeMaster.parse(answer).server;
  }

  /** Only a master that is active and has finished starting answers. */
  async roster(master: Pod, signal: AbortSignal): Promise<Roster> {
    const draining = ANSWERS.draining.parse(await this.#ask(master, 'ListDecommissionedRegionServers', signal));
    const parts = ['balancerOn', 'servers'];
    const { status } = ANSWERS.status.parse(await this.#ask(master, 'GetClusterStatus', signal, { parts }));
    return { live: status.servers, draining: draining.servers, balancerOn: status.balancerOn };
  }

  /** Keeps new regions off these servers and starts to move theirs. It can be asked again for those that remain. */
  async drain(master: Pod, names: readonly ServerName[], signal: AbortSignal): Promise<void> {
    await this.#ask(master, 'DecommissionRegionServers', signal, { servers: names, offload: true });
  }

  async undrain(master: Pod, server: ServerName, signal: AbortSignal): Promise<void> {
    await this.#ask(master, 'RecommissionRegionServer', signal, { server });
  }

  /** False if the balancer declined to run, as it does while regions are moving or a server is being recovered. */
  async balance(master: Pod, signal: AbortSignal): Promise<boolean> {
    return ANSWERS.balance.parse(await this.#ask(master, 'Balance', signal)).ran;
  }

  async stopMaster(master: Pod, signal: AbortSignal): Promise<void> {
    await this.#ask(master, 'StopMaster', signal);
  }

  /** Only a region server that a master has admitted answers. */
  async nameOf(server: Pod, signal: AbortSignal): Promise<ServerName> {
    const answer = await this.#call(server, REGION_SERVER, 'AdminService', 'GetServerInfo', signal);
    return ANSWERS.info.parse(answer).info.server;
  }

  async countRegions(server: Pod, signal: AbortSignal): Promise<number> {
    const answer = await this.#call(server, REGION_SERVER, 'AdminService', 'GetOnlineRegion', signal);
    return ANSWERS.regions.parse(answer).regions.length;
  }

  /** Has a server read its files again. */
  async reload(pod: Pod, daemon: Daemon, signal: AbortSignal): Promise<void> {
    await this.#call(pod, daemon, 'AdminService', 'UpdateConfiguration', signal);
  }

  close(): void {
    this.#closed = true;
    for (const opening of this.#connections.values()) void opening.then((open) => open.close()).catch(() => {});
  }

  #ask(master: Pod, method: string, signal: AbortSignal, request?: object): Promise<unknown> {
    return this.#call(master, MASTER, 'MasterService', method, signal, request);
  }

  async #call(pod: Pod, { ports }: Daemon, service: Service, method: string, signal: AbortSignal, request = {}) {
    if (this.#closed) throw new Error('the driver has been closed');
    const key = `${pod.metadata.uid} ${service}`;
    const opening = this.#connections.getOrInsertComputed(key, () => this.#open(key, pod, ports.rpc, service, signal));
    const answer = await (await opening).call(method, request, signal);
    if ('exception' in answer) throw new HBaseError(answer);
    return answer.body;
  }

  async #open(key: string, pod: Pod, port: number, service: Service, signal: AbortSignal): Promise<Connection> {
    // An operator that runs no HBase never loads Protocol Buffers.
    const { Connection } = await import('./rpc.ts');
    let socket: Duplex;
    try {
      socket = await this.#link.dial(pod, port, signal);
    } catch (error) {
      this.#connections.delete(key);
      throw error;
    }
    let hasAnswered = false;
    socket.once('data', () => (hasAnswered = true));
    socket.once('close', () => {
      this.#connections.delete(key);
      // A port-forward to a closed port opens and then closes, which is no news.
      if (hasAnswered) this.#link.changed(pod.metadata.name);
    });
    return new Connection(socket, service);
  }
}
