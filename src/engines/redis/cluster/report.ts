// What a node says of itself. Its table names every node there is, so only a fingerprint of that is kept.
import { createHash } from 'node:crypto';
import type { Report } from '../../engine.ts';
import type { Position } from '../replication/position.ts';
import { sizeOf, SLOTS } from './slots.ts';
import { type Entry, formatAddress, type Table } from './table.ts';

/** How a server moves slots: with Valkey's atomic migration, with Redis's, or key by key. */
export type Method = 'export' | 'import' | 'keys';

/** What the server says besides its table. */
export interface Condition {
  /** Whether it is still shut off from clients and replicas, as a primary is from its start until Keelson admits it. */
  readonly held: boolean;
  readonly hasKeys: boolean;
  /** Whether it accepts commands on keys. */
  readonly healthy: boolean;
  /** Of a replica: `lost` if it has been in step with its primary since it started, and `never` if not. */
  readonly link?: 'up' | 'lost' | 'never';
  /** The `ip:port` that a replica copies from. */
  readonly source?: string;
  /** How far its data reaches. Given only while that keeps still: for a `lost` replica, and a primary that is held. */
  readonly position?: Position;
  readonly method: Method;
  /** Its part in an atomic migration that is under way. */
  readonly migrating?: 'in' | 'out';
}

export interface NodeReport extends Report, Condition, Knowledge {}

/** What is kept of its table. */
export interface Knowledge extends Omit<Entry, 'reachable'> {
  /** Whether the primary that it follows owns slots, as far as it knows. */
  readonly followsOwner: boolean;
  /** Whether it knows an owner for every slot. */
  readonly covered: boolean;
  /** How many nodes it knows, itself included. */
  readonly known: number;
  /** Of the nodes that it reaches. */
  readonly fingerprint: string;
}

/** Two lists have the same fingerprint if they agree on who is there, at what address, and following whom. */
export function fingerprintOf(nodes: readonly Pick<Entry, 'id' | 'address' | 'follows'>[]): string {
  const lines = nodes.map(({ id, address, follows = '' }) => `${id} ${formatAddress(address)} ${follows}`);
  return createHash('sha256').update(lines.toSorted().join('\n')).digest('base64');
}

export function knowledgeOf({ myself: { reachable: _, ...myself }, entries }: Table): Knowledge {
  const all = [...entries.values()];
  return {
    ...myself,
    followsOwner: Boolean(entries.get(myself.follows ?? '')?.slots.length),
    covered: sizeOf(all.flatMap(({ slots }) => slots)) === SLOTS,
    known: all.length,
    fingerprint: fingerprintOf(all.filter(({ reachable }) => reachable)),
  };
}

export function reportOf(knowledge: Knowledge, condition: Condition): NodeReport {
  const { held, healthy, hasKeys, link = 'up', migrating } = condition;
  const isEmptying = hasKeys && !knowledge.follows && knowledge.slots.length === 0;
  return {
    ...knowledge,
    ...condition,
    // No server announces a failover. One that is coming shows in the link of the replica that will take over.
    steady: !held && healthy && knowledge.covered && link === 'up' && !migrating && !isEmptying,
  };
}
