// The sandbox as tests, benchmarks and commands use it.
export { contextName } from './configuration.ts';
export { ensureImage } from './images/catalog.ts';
export { buildOperatorImage } from './images/operator.ts';
export { inside, runInside } from './inside.ts';
export { start, status, stop, type Status } from './lifecycle.ts';
export { kubeconfigPath, logDirectory } from './paths.ts';
export { toolPath, type Tool } from './tools.ts';
