import { expect, test } from 'vitest';
import type { Pod } from '../../api/core.ts';
import type { Backup } from '../../api/kinds.ts';
import type { Store } from '../store.ts';
import type { Job } from './job.ts';
import { verdictOn, waitFor } from './obstacle.ts';
import { stateOf } from './tasks.ts';

const NOW = Date.now();
const ago = (minutes: number) => new Date(NOW - minutes * 60_000).toISOString();
const owner = {
  apiVersion: '',
  kind: 'Backup',
  metadata: { name: 'nightly', uid: 'backup', creationTimestamp: ago(30) },
} as Backup;
const ownedBy = (uid: string) => [{ uid, controller: true }];

/** The state of a task whose first Job is half an hour old. */
function stateWith(status: Job['status'], pods: Partial<Pod>[], isExclusive?: boolean) {
  const job = {
    metadata: { name: 'save-1', uid: 'job', creationTimestamp: ago(30), ownerReferences: ownedBy('backup') },
    status,
  };
  const store = {
    get: (_: unknown, { name }: { name: string }) => (name === 'save-1' ? job : undefined),
    cache: () => ({ byIndex: () => pods }),
  };
  return stateOf(store as unknown as Store, { owner, namespace: 'shop', name: 'save', attempts: 3, isExclusive }, NOW);
}

const deleted = (minutes: number) =>
  ({
    metadata: { name: 'save-1-x', deletionTimestamp: ago(minutes), ownerReferences: ownedBy('job') },
    spec: { nodeName: 'far', containers: [] },
    status: { phase: 'Running', containerStatuses: [{ state: { running: {} } }] },
  }) as unknown as Pod;

test('a Job on a node that is cut off is replaced, unless it may be writing to a volume', () => {
  expect(stateWith({ active: 1 }, [deleted(0.5)]).kind).toBe('busy');
  expect(stateWith({ active: 1 }, [deleted(2)])).toEqual({ kind: 'due', job: 'save-2' });
  expect(stateWith({ active: 1 }, [deleted(2)], true)).toMatchObject({
    kind: 'failed',
    error: expect.stringContaining('node far'),
  });
});

test('an old Job whose pod has been evicted is tried again, and one that never had a pod is not', () => {
  expect(stateWith({ active: 1 }, []).kind).toBe('busy');
  expect(stateWith({ conditions: [{ type: 'FailureTarget', status: 'True' }] }, []).kind).toBe('due');
  expect(stateWith({}, [])).toMatchObject({ kind: 'failed', error: expect.stringContaining('did not start') });
});

test('a long wait for shards does not use up the patience for other things', () => {
  const waiting = { ...owner, status: { waitingSince: ago(15) } };
  expect(verdictOn(waitFor('it is silent'), waiting).hasFailed).toBe(true);
  expect(verdictOn(waitFor('shards are moving', 3_600_000), waiting)).toMatchObject({
    hasFailed: false,
    waitingSince: undefined,
  });
  expect(verdictOn(waitFor('shards are moving', 60_000), waiting).hasFailed).toBe(true);
});
