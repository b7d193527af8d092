// Where the sandbox keeps its files: a cache that lasts, and the state of the one running cluster.
import { homedir } from 'node:os';
import { extname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const { KEELSON_CACHE, XDG_CACHE_HOME } = process.env;

export const cacheDirectory = resolve(KEELSON_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'keelson'));
export const stateDirectory = join(cacheDirectory, 'sandbox');
export const logDirectory = join(cacheDirectory, 'logs');
export const kubeconfigPath = join(stateDirectory, 'kubeconfig');

/** The checkout, or the installed package. */
export const packageDirectory = fileURLToPath(new URL('../..', import.meta.url));

/** The running `keelson` command, as source or as bundle. */
export const keelsonCommand = [
  process.execPath,
  fileURLToPath(new URL(`../cli/main${extname(import.meta.url)}`, import.meta.url)),
] as const;
