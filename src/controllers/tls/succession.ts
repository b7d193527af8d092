// How one certificate takes over from another without any member turning another away. Pure.
//
// A member checks whoever connects against the roots that it last loaded. So a new root is first trusted by all the
// Cluster's members, then served, and the old one is dropped only when nobody serves it any more.
import { digest } from '../digest.ts';
import { type Holding, type Leaf, rootsInUse } from './holding.ts';

const MOST_FORMER = 16;

/** What the issuer has for a component now. */
export interface Offer {
  readonly leaf: Leaf;
  readonly roots: readonly string[];
}

export interface Circumstances {
  /** Whether every pod has loaded what is held. */
  readonly loaded: (held: Holding) => boolean;
  /** What the Cluster's other components and shards hold. */
  readonly others: readonly Holding[];
  readonly now: number;
}

export function succeed(held: Holding | undefined, offer: Offer, { loaded, others, now }: Circumstances): Holding {
  const trusting = (rest: Omit<Holding, 'trust' | 'format'>): Holding => {
    const inUse = [{ ...rest, format: 1 as const, trust: [] }, ...others].flatMap(rootsInUse);
    const trust = [...new Set([...offer.roots, ...inUse])].toSorted();
    const digests = new Set(trust.map(digest));
    return { ...rest, format: 1, trust, accepted: rest.accepted.filter((root) => digests.has(root)) };
  };
  if (!held) return trusting({ leaf: offer.leaf, accepted: [], former: [] });

  const settled = loaded(held) ? { ...held, accepted: held.trust.map(digest), former: [] } : held;
  const { leaf, accepted, former } = settled;
  if (offer.leaf.fingerprint === leaf.fingerprint) return trusting({ leaf, accepted, former });

  const root = digest(offer.leaf.root);
  const isAwaited = held.next?.fingerprint === offer.leaf.fingerprint && loaded(held);
  const isWelcome = isAwaited && [settled, ...others].every((one) => one.accepted.includes(root));
  // A member that loads nothing must not take the others down with it, when the certificate that they share ends.
  if (offer.leaf.root !== leaf.root && !isWelcome && now < leaf.overdueAt)
    return trusting({ leaf, accepted, former, next: offer.leaf });
  // The oldest are kept: a member that does not answer is still on one of those.
  return trusting({ leaf: offer.leaf, accepted, former: [...former.slice(0, MOST_FORMER - 1), leaf] });
}
