// What a certificate's Secret holds: the files that pods mount, and beside them how far a change has come.
import * as z from 'zod';
import type { Secret } from '../../api/core.ts';
import { TLS_KEY } from '../../api/tls.ts';
import type { Certificate } from '../../engines/tls.ts';
import { digest } from '../digest.ts';
import { dataOf, textOf } from './secrets.ts';

const leaf = z.object({
  /** With its chain. */
  cert: z.string(),
  key: z.string(),
  /** The self-signed certificate that the chain leads to. */
  root: z.string(),
  fingerprint: z.string(),
  /** The same for certificates that differ only in added names that are not worth a restart. */
  edition: z.string(),
  notAfter: z.number(),
  overdueAt: z.number(),
});
export type Leaf = z.infer<typeof leaf>;

const holding = z.object({
  format: z.literal(1),
  leaf,
  /** The certificates in `ca.crt`. */
  trust: z.array(z.string()),
  /** Of those, the digests of the ones that every member is known to have loaded. */
  accepted: z.array(z.string()),
  /** A successor from another root, which is not served until all the Cluster's members accept that. */
  next: leaf.optional(),
  /** Predecessors that a member may still serve. */
  former: z.array(leaf.pick({ fingerprint: true, root: true, notAfter: true, overdueAt: true })),
});
export type Holding = z.infer<typeof holding>;

const STATE = 'keelson.json';
const read = new WeakMap<Secret, Holding | undefined>();

/** Undefined also for a Secret that has been tampered with, which is then written afresh. */
export function holdingIn(secret: Secret | undefined): Holding | undefined {
  return secret?.data?.[STATE] ? read.getOrInsertComputed(secret, parseHolding) : undefined;
}

function parseHolding(secret: Secret): Holding | undefined {
  try {
    return holding.parse(JSON.parse(textOf(secret, STATE)));
  } catch {
    return undefined;
  }
}

export function dataFor(held: Holding): Record<string, string> {
  const { cert, key } = held.leaf;
  return dataOf({
    [TLS_KEY.ca]: held.trust.join(''),
    [TLS_KEY.cert]: cert,
    [TLS_KEY.key]: key,
    [TLS_KEY.pem]: key + cert,
    [STATE]: JSON.stringify(holding.parse(held)),
  });
}

/** The roots of all that its members serve, or are about to. */
export function rootsInUse({ leaf: present, next, former }: Holding): string[] {
  return [present, ...(next ? [next] : []), ...former].map(({ root }) => root);
}

/**
 * What a pod carries once its server has loaded these files. One that has to be restarted for it is not restarted for
 * a new member's names, or scaling would roll the members that stay.
 */
export function stampOf({ leaf: present, trust, next }: Holding, reloads = false): string {
  return `${digest(reloads ? [present.fingerprint, next?.fingerprint] : present.edition)}.${digest(trust)}`;
}

/** Such a change need not show in a handshake. */
export const differInTrust = (a = '', b = ''): boolean => a.split('.')[1] !== b.split('.')[1];

export function certificateOf({ leaf: { cert, key, fingerprint }, trust, former, next }: Holding): Certificate {
  return {
    ca: trust.join(''),
    cert,
    key,
    fingerprint,
    former: former.map((one) => one.fingerprint),
    next: next && { cert: next.cert, key: next.key },
  };
}
