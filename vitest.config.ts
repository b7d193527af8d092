import { defineConfig } from 'vitest/config';

/** Projects that share the one sandbox run after the others, in turn, and so do their files. */
const inSandbox = (name: string, groupOrder: number, files: { include: string[]; exclude?: string[] }) => ({
  test: {
    name,
    ...files,
    globalSetup: 'test/support/global-setup.ts',
    sequence: { groupOrder },
    fileParallelism: false,
    hookTimeout: 600_000,
    testTimeout: 600_000,
    expect: { poll: { timeout: 120_000, interval: 200 } },
  },
});

const lifecycle = 'test/sandbox/lifecycle.test.ts';

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['{src,bench,scripts}/**/*.test.ts'], testTimeout: 30_000 } },
      {
        test: {
          name: 'integration',
          include: ['test/{integration,faults}/**/*.test.ts'],
          sequence: { groupOrder: 1 },
          // Each file starts an API server of its own, and the first may have to install it.
          fileParallelism: false,
          hookTimeout: 600_000,
          testTimeout: 120_000,
          expect: { poll: { timeout: 30_000 } },
        },
      },
      inSandbox('e2e', 2, { include: ['test/e2e/**/*.test.ts'] }),
      inSandbox('sandbox', 3, { include: ['test/sandbox/**/*.test.ts'], exclude: [lifecycle] }),
      // Last, because it takes the sandbox down.
      inSandbox('lifecycle', 4, { include: [lifecycle] }),
    ],
  },
});
