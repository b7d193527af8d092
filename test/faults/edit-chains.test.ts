// After any chain of edits, bad ones and reverts among them, a Cluster is as if it had been created with the last spec.
// The method is that of Gu et al., "Acto: Automatic End-to-End Testing for Operation Correctness" (SOSP 2023).
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { replicated } from './model.ts';
import { IS_LONG, SEED, useWorld } from './world.ts';

const startTrial = useWorld();

const set = (field, ...values) => fc.constantFrom(...values).map((value) => ({ [field]: value }));
const config = (variables) => [{ name: 'config', variables }];
const cpu = (amount) => ({ requests: { cpu: amount }, limits: { cpu: amount } });

const good = fc.oneof(
  set('replicas', 2, 3, 5),
  set('serviceVersion', '1.0.0', '1.1.0'),
  set('resources', undefined, cpu('1'), cpu('2')),
  set('env', undefined, [{ name: 'MODE', value: 'fast' }]),
  set('labels', undefined, { team: 'a' }, { tier: 'b' }),
  set('configs', undefined, config({ limit: '1' }), config({ limit: '2', threads: '4' })),
  set('services', undefined, [{ name: 'direct' }]),
  set('offlineInstances', undefined, ['db-main-0'], ['db-main-1']),
  set('instances', undefined, [{ name: 'big', replicas: 1, resources: cpu('3') }]),
  set('stop', undefined, true),
);
const bad = fc.oneof(
  set('replicas', 0),
  set('serviceVersion', '9.9.9'),
  set('configs', config({ limit: 'many' }), config({ limmit: '1' })),
  set('services', [{ name: 'absent' }]),
  set('volumeClaimTemplates', []),
);
/** A bad edit is taken back by the next. The pause decides how far the operator gets with each. */
const edit = fc.record({
  change: fc.oneof(
    { weight: 4, arbitrary: good.map((fields) => ({ fields })) },
    bad.map((once) => ({ once })),
    fc.constant({ revert: true }),
  ),
  pauseMs: fc.constantFrom(0, 30, 150),
});

test('any chain of edits ends as a fresh creation does, and then nothing more is written', async () => {
  const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 12, size: 'max' }), async (edits) => {
    await using edited = await startTrial();
    await using fresh = await startTrial();
    await edited.apply(replicated()).then(edited.settle);
    const history = [{}];
    for (const { change, pauseMs } of edits) {
      if (change.fields) history.push({ ...history.at(-1), ...change.fields });
      if (change.revert && history.length > 1) history.pop();
      await edited.apply(replicated({ ...history.at(-1), ...change.once }));
      await sleep(pauseMs);
    }
    // A Cluster that has never run has no data to keep, so it differs from a stopped one.
    const last = replicated({ ...history.at(-1), stop: undefined });
    await Promise.all(
      [edited, fresh].map((trial) =>
        trial
          .apply(last)
          .then(trial.settle)
          .then(() => trial.quiet()),
      ),
    );
    expect(await edited.state()).toEqual(await fresh.state());
    expect(edited.harms()).toEqual([]);
  });
  await fc.assert(property, { seed: SEED, numRuns: IS_LONG ? 100 : 5, includeErrorInReport: true });
});
