// Reaches a node whether or not it is held.
import type { Pod } from '../../../api/core.ts';
import type { Link } from '../../engine.ts';
import type { Connection } from '../connection.ts';
import { type Access, Connections } from '../connections.ts';
import { PORT } from '../flavours.ts';
import { parseTable, type Table } from './table.ts';

/** As in redis-cluster-hold.sh. */
const HELD_PORT = 6378;

export class NodeConnections extends Connections {
  readonly #held: Connections;

  constructor(dial: Link['dial'], onDrop?: (podName: string) => void) {
    super(dial, PORT.server, onDrop);
    this.#held = new Connections(dial, HELD_PORT, onDrop);
  }

  override to(group: Access, pod: Pod | undefined, signal: AbortSignal): Promise<Connection> {
    return super
      .to(group, pod, signal)
      .catch((error: unknown) => this.#held.to(group, pod, signal).catch(() => Promise.reject(error)));
  }

  override close(): void {
    super.close();
    this.#held.close();
  }
}

export const readTable = (connection: Connection, signal: AbortSignal): Promise<Table> =>
  connection.call(['CLUSTER', 'NODES'], signal).then(parseTable);
