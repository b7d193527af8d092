import { describe, expect, test } from 'vitest';
import { worldOf } from '../../../test/support/request-scenes.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { madeBy } from './made.ts';
import { restore } from './types/restore.ts';

const policy = (name, cluster = 'db') => ({
  metadata: { name },
  spec: {
    target: { podSelector: { matchLabels: { [LABEL.cluster]: cluster } } },
    backupMethods: [{ name: 'zoocreeper' }],
  },
});

describe('a Backup request', () => {
  test.each([
    [[policy('a'), policy('b')], {}, 'has more than one BackupPolicy; choose a or b'],
    [[policy('a'), policy('b', 'other')], { backupPolicyName: 'b' }, 'has no BackupPolicy "b"; choose a'],
    [[policy('a')], { backupMethod: 'volume-snapshot' }, 'Keelson takes no volume snapshots; choose zoocreeper'],
    [[policy('a')], { backupName: 'old' }, 'there is already a Backup old'],
  ])('is refused when it is unclear or would meet another Backup (%#)', (policies, backup, message) => {
    const world = Object.assign(worldOf(), { policies, backups: [{ metadata: { name: 'old' } }] });
    expect(world.run({ type: 'Backup', backup }).status).toMatchObject({
      phase: 'Failed',
      message: expect.stringContaining(message),
    });
  });

  test.each([
    [{ status: { phase: 'Running', message: 'Reading' } }, 'Running', 'Backup r0: Reading'],
    [{ status: { phase: 'Completed' } }, 'Succeed', 'Done'],
    [{ status: { phase: 'Failed', failureReason: 'no room' } }, 'Failed', 'Backup r0 failed: no room'],
    [undefined, 'Failed', 'Backup r0 was deleted'],
  ])('ends as its Backup does (%#)', (state, phase, message) => {
    const world = Object.assign(worldOf(), { policies: [policy('a')] });
    const request = world.run({ type: 'Backup' });
    request.status.backupName = 'r0';
    if (state) world.backups.push(madeBy(request, { metadata: { name: 'r0' }, ...state }));
    world.settle();
    expect(request.status).toMatchObject({ phase, message });
  });
});

describe('a Restore request', () => {
  const request = {
    metadata: { namespace: 'mine', uid: 'request' },
    spec: { clusterName: 'new', restore: { backupName: 'b', backupNamespace: 'theirs' } },
  };
  const found = (backup) => restore.found({ store: { get: () => backup } }, request);
  const backupWith = (annotations) => ({
    metadata: {
      name: 'b',
      namespace: 'theirs',
      annotations: { 'kubeblocks.io/cluster-snapshot': '{}', ...annotations },
    },
    status: { phase: 'Completed' },
  });

  test("learns nothing of another namespace's Backup unless that allows it", () => {
    expect(found(backupWith({})).problems).toEqual([expect.stringContaining('must exist and list "mine"')]);
    expect(found(undefined)).toEqual(found(backupWith({})));
    expect(found(backupWith({ [ANNOTATION.sharedWith]: 'mine' })).value).toMatchObject({
      metadata: { name: 'new', namespace: 'mine' },
      spec: { restore: { source: { name: 'b', namespace: 'theirs' } } },
    });
  });
});
