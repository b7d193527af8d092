// The sandbox as tests, benchmarks and commands use it.
export { buildOperatorImage } from './images/operator.ts';
export { inside, runInside } from './inside.ts';
export { start, status, stop } from './lifecycle.ts';
export { kubeconfigPath, logDirectory } from './paths.ts';
export { toolPath } from './tools.ts';
