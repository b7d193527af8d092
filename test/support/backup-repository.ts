// A repository for each test file.
import { afterAll, beforeAll } from 'vitest';
import { closeRepository, openRepository } from './backups.ts';
import { uniqueName } from './sandbox.ts';

/** Names a BackupRepo in the sandbox's store that exists while the calling file runs. */
export function useRepository(): string {
  const name = uniqueName('repository');
  beforeAll(() => openRepository(name));
  afterAll(() => closeRepository(name));
  return name;
}
