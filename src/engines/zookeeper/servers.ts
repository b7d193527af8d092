// Server lines: who should be in the ensemble and as what, and how ZooKeeper writes that down.
import type { Group, Member } from '../engine.ts';

export const PORT = {
  client: 2181,
  /** With TLS on the client port: plaintext, within the pod. */
  local: 2180,
  quorum: 2888,
  spareQuorum: 2889,
  election: 3888,
  admin: 8080,
  metrics: 7000,
} as const;
export const DEFAULT_VOTERS = 3;

export interface Server {
  readonly id: number;
  readonly host: string;
  readonly quorumPort: number;
  readonly electionPort: number;
  readonly type: 'participant' | 'observer';
  readonly clientAddress?: string;
}

export interface Config {
  /** The zxid of the write that made it. */
  readonly version: bigint;
  readonly servers: readonly Server[];
}

export const votes = (server: Server): boolean => server.type === 'participant';

/**
 * Who votes: every member whose ordinal is below the `voters` setting. Where that leaves seats empty, as when a voter
 * is taken offline, the lowest of the others fill them. Both the rendered file and every reconfiguration come from here.
 */
export function wantedServers({ members, parameters, certificates }: Group): Server[] {
  const seats = Number(parameters.voters?.replaceAll(/\D/g, '') ?? DEFAULT_VOTERS);
  const staying = members
    .filter(({ fate }) => fate !== 'leave')
    .toSorted((a, b) => a.ordinal - b.ordinal || a.id - b.id);
  const voters = new Set(staying.filter(({ ordinal }) => ordinal < seats));
  for (const member of staying) if (voters.size < seats) voters.add(member);
  return staying.map((member) => serverOf(member, voters.has(member) ? 'participant' : 'observer', certificates));
}

/**
 * A line can name only a plaintext port. With TLS it names none, which leaves the ports to each server's own zoo.cfg, so
 * that they can change one server at a time.
 */
export function serverOf({ id, host }: Member, type: Server['type'], certificates?: Group['certificates']): Server {
  return {
    id,
    host,
    type,
    quorumPort: PORT.quorum,
    electionPort: PORT.election,
    clientAddress: (certificates?.server ?? certificates?.peer) ? undefined : `0.0.0.0:${PORT.client}`,
  };
}

export function formatServer({ id, host, quorumPort, electionPort, type, clientAddress }: Server): string {
  return `server.${id}=${host}:${quorumPort}:${electionPort}:${type}${clientAddress ? `;${clientAddress}` : ''}`;
}

const SERVER = /^server\.(\d+)=([^;|]+):(\d+):(\d+)(?::(participant|observer))?(?:;(?:(.+):)?(\d+))?$/;

/** Undefined unless every line is understood: half a membership must never pass for the whole. */
export function parseConfig(text: string): Config | undefined {
  const lines = text.trim().split('\n');
  const version = /^version=([0-9a-f]{1,16})$/.exec(lines.pop() ?? '')?.[1];
  const servers = lines.flatMap((line) => parseServer(line) ?? []);
  if (version === undefined || servers.length !== lines.length || !servers.some(votes)) return undefined;
  return { version: BigInt(`0x${version}`), servers };
}

function parseServer(line: string): Server | undefined {
  const [, id, host, quorumPort, electionPort, type, clientHost = '0.0.0.0', clientPort] = SERVER.exec(line) ?? [];
  if (host === undefined) return undefined;
  return {
    id: Number(id),
    host: host.toLowerCase(),
    quorumPort: Number(quorumPort),
    electionPort: Number(electionPort),
    type: type === 'observer' ? 'observer' : 'participant',
    clientAddress: clientPort && `${clientHost}:${clientPort}`,
  };
}
