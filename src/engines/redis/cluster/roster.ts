// Brings each node's table in line with the nodes that there really are. Pure.
import { fingerprintOf } from './report.ts';
import type { Node, ShardState } from './shard.ts';
import { type Address, formatAddress, type Table } from './table.ts';

/** Gossip spreads the rest. Meeting everyone would take the square of the number of nodes. */
const MEETINGS_AT_ONCE = 16;

export interface Roster {
  /** By id. */
  readonly nodes: ReadonlyMap<string, Node>;
  /** Whether every member has answered, so that any other id is known to be no member's. */
  readonly complete: boolean;
}

export function rosterOf(shards: readonly ShardState[]): Roster {
  return {
    nodes: new Map(shards.flatMap(({ nodes }) => nodes.map((node) => [node.report.id, node] as const))),
    complete: shards.every(({ silent }) => silent.length === 0),
  };
}

/** The nodes whose tables differ from the roster. A member that is down stops counting once they have noticed. */
export function outOfStep({ nodes, complete }: Roster): Node[] {
  const all = [...nodes.values()];
  const fingerprint = fingerprintOf(all.map(({ report }) => report));
  return all.filter(({ report }) => report.fingerprint !== fingerprint || (complete && report.known !== nodes.size));
}

export interface Amendments {
  readonly meet: readonly Address[];
  readonly forget: readonly string[];
}

export function amendmentsOf({ myself, entries }: Table, { nodes, complete }: Roster): Amendments {
  // The table has addresses, not names, so after a move of all the pods at once nobody finds anybody unaided.
  const missing = [...nodes.values()].filter(({ report: { id, address } }) => {
    const entry = entries.get(id);
    return id !== myself.id && (!entry || formatAddress(entry.address) !== formatAddress(address));
  });
  // Forgetting a node that owns slots would erase the only sign of where their data was.
  const departed = [...entries.values()].filter(
    ({ id, slots }) => complete && !nodes.has(id) && slots.length === 0 && id !== myself.id && id !== myself.follows,
  );
  return {
    meet: missing.slice(0, MEETINGS_AT_ONCE).map(({ report }) => report.address),
    forget: departed.map(({ id }) => id),
  };
}
