// What the clients' logs show of a fault. Pure.
import { longestGap, type Write } from '../../test/support/writer.ts';

export interface Damage {
  readonly acknowledged: number;
  readonly lost: number;
  /** From the first lost write to the last. */
  readonly lossMs: number;
  /** How long writes that were lost went on being acknowledged after another history had begun. */
  readonly overlapMs: number;
  readonly gapMs: number;
}

export interface Log {
  readonly writes: readonly Write[];
  readonly missing: readonly string[];
}

/** Acknowledgements from one server reach two clients in either order, within about this. */
const JITTER_MS = 50;

/** `follower` is the client that finds the leader as an application would, and `loyalist` stays with the old one. */
export function damageOf(follower: Log, loyalist: Log | undefined, since: number): Damage {
  const all = [follower, loyalist ?? { writes: [], missing: [] }]
    .flatMap(({ writes, missing }) => {
      const gone = new Set(missing);
      return writes.map(({ key, at }) => ({ at, isLost: gone.has(key) }));
    })
    .toSorted((a, b) => a.at - b.at);
  const lost = all.filter(({ isLost }) => isLost);
  const [first = 0, last = 0] = [lost[0]?.at, lost.at(-1)?.at];
  const rival = all.find(({ at, isLost }) => !isLost && at > first + JITTER_MS);
  return {
    acknowledged: all.length,
    lost: lost.length,
    lossMs: last - first,
    overlapMs: Math.max(0, last - (rival?.at ?? last)),
    gapMs: longestGap(follower.writes, since),
  };
}

/** Why this damage is too much, if it is. With no bound, any loss is. */
export function breachOf({ lost, lossMs }: Damage, boundMs: number | undefined): string | undefined {
  if (lost === 0) return undefined;
  if (boundMs === undefined) return 'acknowledged writes were lost';
  return lossMs > boundMs ? `writes were lost over more than ${boundMs / 1000} s` : undefined;
}
