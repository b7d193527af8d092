// How the family is backed up: a server is asked for a snapshot as a replica would ask, so no disk is involved.
import type { Archivist } from '../archivist.ts';

const MOMENT = 'no earlier than the start of the backup';

export const archivist = (isShard: boolean): Archivist => ({
  methods: ['datafile'],
  consistency: isShard
    ? `Each shard at one moment of its own, ${MOMENT}; no slot moves meanwhile`
    : `One moment, ${MOMENT}`,
  claims: ['data'],
  // It becomes the primary, and the others copy it.
  fills: 'the first member',
  procedures: async () => (await import('./backup-procedures.ts')).proceduresFor(isShard),
});
