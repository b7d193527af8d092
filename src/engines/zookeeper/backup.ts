// How ZooKeeper is backed up: by its own files, which alone keep each node's zxids, versions and sequence counter.
import type { Archivist } from '../archivist.ts';
import type { ServerReport } from './ensemble.ts';

/** `logFolder` is where, in the data claim, a server that has no claim for its log keeps it. */
export const archivist = (logFolder = 'log'): Archivist<ServerReport> => ({
  methods: ['zoocreeper', 'datafile'],
  consistency: 'One point in the order of writes, no earlier than the start of the backup',
  claims: ['data', 'snapshot-log'],
  readsClaims: true,
  // Founders without the data could form a quorum of their own.
  fills: 'every member',
  mark: ({ zxid }) => String(zxid),
  procedures: async () => (await import('./backup-procedures.ts')).proceduresFor(logFolder),
});
