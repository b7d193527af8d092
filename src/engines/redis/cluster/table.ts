// Reads CLUSTER NODES: one node's table of all the nodes that it knows.
import type { Range } from './slots.ts';

/** Where a node tells the others, and through them clients, to find it. */
export interface Address {
  readonly ip: string;
  readonly port: number;
  readonly bus: number;
}

/** A slot that is being moved key by key. */
export interface OpenSlot {
  readonly slot: number;
  readonly way: 'in' | 'out';
  /** The id of the node at the other end. */
  readonly peer: string;
}

export interface Entry {
  readonly id: string;
  readonly address: Address;
  readonly hostname: string;
  /** The id of its primary, if it is a replica. */
  readonly follows?: string;
  readonly epoch: number;
  /** False if it is disconnected, or suspected or known to have failed. */
  readonly reachable: boolean;
  readonly slots: readonly Range[];
  /** Only a node's own entry shows these. */
  readonly open: readonly OpenSlot[];
}

export interface Table {
  readonly myself: Entry;
  /** By id, with the node itself. A node in handshake has no real id yet, and is left out. */
  readonly entries: ReadonlyMap<string, Entry>;
}

const LINE = /^(\w{40}) (\S*):(\d+)@(\d+)(?:,([^, ]*)\S*)? (\S+) (\S+) \d+ \d+ (\d+) (\S+)(.*)$/;
const DOUBTS = ['fail', 'fail?', 'noaddr'];

export function parseTable(text: string): Table {
  const entries = new Map<string, Entry>();
  let myself: Entry | undefined;
  for (const line of text.split(/\r?\n/).filter(Boolean)) {
    const match = LINE.exec(line);
    if (!match) throw new Error(`CLUSTER NODES gave a line that is not understood: ${line.slice(0, 160)}`);
    const [, id = '', ip = '', port, bus, hostname = '', flagList = '', primary, epoch, link, rest = ''] = match;
    const flags = flagList.split(',');
    if (flags.includes('handshake')) continue;
    const entry: Entry = {
      id,
      address: { ip, port: Number(port), bus: Number(bus) },
      hostname,
      follows: primary === '-' ? undefined : primary,
      epoch: Number(epoch),
      reachable: link === 'connected' && !flags.some((flag) => DOUBTS.includes(flag)),
      slots: [...rest.matchAll(/ (\d+)(?:-(\d+))?/g)].map(([, first, last = first]) => [Number(first), Number(last)]),
      open: [...rest.matchAll(/\[(\d+)-([<>])-(\w+)\]/g)].map(([, slot, arrow, peer = '']) => ({
        slot: Number(slot),
        way: arrow === '<' ? 'in' : 'out',
        peer,
      })),
    };
    entries.set(id, entry);
    if (flags.includes('myself')) myself = entry;
  }
  if (!myself) throw new Error('CLUSTER NODES did not list the node itself');
  return { myself, entries };
}

export const formatAddress = ({ ip, port, bus }: Address): string => `${ip}:${port}@${bus}`;
