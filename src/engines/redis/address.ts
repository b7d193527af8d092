// The addresses by which servers and Sentinels know each other, and which they hand to clients.
//
// They are pod addresses, not DNS names. A name can point at a replaced pod for as long as a cache holds it, and a
// Sentinel then takes a healthy primary for dead. Keelson creates every pod, so it is there to pass each new address on.
import type { Member } from '../engine.ts';

/** A host and a port with a space between, as REPLICAOF takes them. */
export type Address = `${string} ${string}`;

/** Where nothing listens. A replica of this keeps its data, takes no writes and gives no copies. */
export const NOWHERE: Address = '127.0.0.1 1';

export const wordsOf = (address: Address) => address.split(' ') as [host: string, port: string];

const podAddressOf = ({ pod }: Member, port: number): Address => `${pod?.status?.podIP} ${port}`;

/** The outside address if the member has one. */
export function addressOf(member: Member, port: number): Address {
  const { exposed } = member;
  return typeof exposed === 'object'
    ? `${exposed.host} ${Object.values(exposed.ports)[0]}`
    : podAddressOf(member, port);
}

/** Either address counts, since it takes a moment for a new one to get around. */
export const isAt = (member: Member, port: number, address: Address | undefined): boolean =>
  address === addressOf(member, port) || address === podAddressOf(member, port);
