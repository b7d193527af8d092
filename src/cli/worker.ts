// `keelson worker`, which only the operator's Jobs run.
import type { Command } from 'commander';

export function registerWorker(program: Command): void {
  program
    .command('worker', { hidden: true })
    .argument('<task>')
    .argument('[result]', undefined, '/dev/termination-log')
    .action(async (task: string, result: string) => (await import('../backup/worker.ts')).runWorker(task, result));
}
