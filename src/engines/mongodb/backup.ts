// How MongoDB is backed up: every collection is read as of one cluster time, and is inserted into a Cluster that serves.
// The files of a server would bring its set's members, its shard's identity and Keelson's accounts with them.
import type { Archivist } from '../archivist.ts';
import { ENGINE, type Part } from './parts.ts';

const MOMENT = 'no earlier than the start of the backup';

const common = {
  claims: [],
  procedures: async () => ({
    save: (await import('./backup-save.ts')).save,
    load: (await import('./backup-load.ts')).load,
  }),
};

export const ARCHIVISTS: Partial<Record<Part, Archivist>> = {
  'replica-set': { ...common, methods: ['dump', 'datafile'], consistency: `One moment, ${MOMENT}` },
  shard: {
    ...common,
    methods: ['dump', 'datafile'],
    consistency: `One moment for all shards together, ${MOMENT}; no chunk moves meanwhile`,
    gateway: ENGINE.router,
  },
};
