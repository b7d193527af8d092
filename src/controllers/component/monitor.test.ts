import { expect, onTestFinished, test, vi } from 'vitest';
import { sketchShard } from '../../../test/support/redis-cluster-reports.ts';
import type { Driver, Engine } from '../../engines/engine.ts';
import { Monitor } from './monitor.ts';

test('only a refresh probes thoroughly, and it does so even if a probe is under way', async () => {
  const probe = vi.fn<Driver['probe']>(async () => ({ steady: false }));
  const engine = { connect: () => ({ probe, close() {} }) } as unknown as Engine;
  const monitor = new Monitor(engine, { dial: vi.fn<() => never>(), exec: vi.fn<() => never>() }, () => {});
  onTestFinished(() => monitor.close());
  const { group } = sketchShard('s', [{}]);
  const trackAt = (podIP: string) =>
    monitor.track({
      ...group,
      members: group.members.map((one) => ({ ...one, pod: { ...one.pod!, status: { podIP } } })),
    });
  const thoroughness = () => probe.mock.calls.map(([, , , thorough]) => Boolean(thorough));

  trackAt('10.0.0.1');
  await expect.poll(() => monitor.informed).toBe(true);
  trackAt('10.0.0.2');
  await monitor.refresh();
  expect(thoroughness().at(-1)).toBe(true);
  await expect.poll(() => thoroughness().at(-1)).toBe(false);
  expect(thoroughness().filter(Boolean)).toHaveLength(1);
});
