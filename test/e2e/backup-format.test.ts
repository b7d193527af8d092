// Backups that an earlier release stored are restored by this one. The fixtures are never to be made again.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { directoryShelf } from '../../src/backup/directory.ts';
import { useRepository } from '../support/backup-repository.ts';
import { falkordbShards, mongodbSet, valkey, zookeeper } from '../support/backup-samples.ts';
import { importBackup, restore, writeStored } from '../support/backups.ts';
import { useNamespace } from '../support/namespace.ts';

const FIXTURES = join(import.meta.dirname, '../fixtures/backups/format-1');
const repository = useRepository();
const namespace = useNamespace('backup-format');

test.concurrent.for([
  { name: 'zookeeper', sample: zookeeper, size: 1 },
  { name: 'valkey', sample: valkey, size: 1 },
  { name: 'falkordb-shards', sample: falkordbShards, size: 3 },
  { name: 'mongodb', sample: mongodbSet, size: 1 },
])('format 1: $name', async ({ name, sample, size }, { expect }) => {
  const [folder, path] = [join(FIXTURES, name), `/${repository}/${namespace}/${name}`];
  const keys = [...(await directoryShelf(folder).list('')).keys()];
  await writeStored(path, Object.fromEntries(keys.map((key) => [key, readFileSync(join(folder, key))])));
  const cluster = { namespace, name };
  await restore(cluster, sample.spec(size), await importBackup(namespace, repository, path));
  expect(`${(await sample.survey(cluster)).join('\n')}\n`).toBe(readFileSync(`${folder}.txt`, 'utf8'));
});
