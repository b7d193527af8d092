import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';

const SCRIPT = fileURLToPath(new URL('../redis-check.sh', import.meta.url));

/** Runs the readiness probe against a replica whose link is down, and whose INFO also has these lines. */
function isReady(...lines: string[]) {
  const directory = mkdtempSync(join(tmpdir(), 'keelson-check-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'server-cli'), '#!/bin/sh\necho "$INFO"\n', { mode: 0o755 });
  const INFO = ['rdb_changes_since_last_save:0', 'role:slave', 'master_link_status:down', ...lines].join('\r\n');
  const env = { PATH: process.env.PATH, PROGRAM: join(directory, 'server'), INFO };
  return spawnSync('sh', [SCRIPT, 'ready'], { env }).status === 0;
}

test("a shard's replica is ready only if it has caught up since it started", () => {
  expect(isReady('cluster_enabled:1', 'slave_priority:100', 'master_link_down_since_seconds:-1')).toBe(false);
  expect(isReady('cluster_enabled:1', 'slave_priority:100', 'master_link_down_since_seconds:3')).toBe(true);
});

test('under Sentinel, the priority alone says whether a replica has caught up', () => {
  expect(isReady('cluster_enabled:0', 'slave_priority:0', 'master_link_down_since_seconds:3')).toBe(false);
  expect(isReady('cluster_enabled:0', 'slave_priority:100', 'master_link_down_since_seconds:-1')).toBe(true);
});
