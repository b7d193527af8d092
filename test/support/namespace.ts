// A namespace for each test file.
import { afterAll, beforeAll } from 'vitest';
import { createNamespace, deleteNamespace, uniqueName } from './sandbox.ts';

/** Names a namespace that exists while the calling file or `describe` block runs. */
export function useNamespace(prefix: string): string {
  const name = uniqueName(prefix);
  beforeAll(() => createNamespace(name));
  afterAll(() => deleteNamespace(name));
  return name;
}
