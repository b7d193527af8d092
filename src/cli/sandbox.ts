// The flags of `keelson sandbox`.
import type { Command } from 'commander';

const load = () => import('./sandbox-actions.ts');

export function registerSandbox(program: Command): void {
  const sandbox = program.command('sandbox').description('run a real one-node Kubernetes on this machine');
  sandbox
    .command('up')
    .description('start the sandbox if it is not running, and install the current build of Keelson in it')
    .option('--no-operator', 'do not install Keelson')
    .action(async (flags: { operator: boolean }) => (await load()).upAndExplain(flags));
  sandbox
    .command('down')
    .description('stop the sandbox, and delete its objects and volumes')
    .action(async () => (await load()).down());
  sandbox
    .command('status')
    .description('say whether the sandbox is running; exits with 1 if it is not')
    .action(async () => (await load()).printStatus());
  sandbox
    .command('kubeconfig')
    .description("print the path of the sandbox's kubeconfig, which works on the host too")
    .action(async () => (await load()).printKubeconfig());
  sandbox
    .command('exec')
    .description("run a command in the sandbox's network, with kubectl, helm and KUBECONFIG set")
    .usage('-- <command...>')
    .argument('<command...>')
    .action(async (command: [string, ...string[]]) => (await load()).execute(command));
  sandbox
    .command('image')
    .description('make a stand-in image now, rather than when a pod first needs it')
    .argument('<image>', 'such as zookeeper:3.9.5')
    .option('--no-pull', 'only build it, and leave the pull to the first pod')
    .action(async (image: string, flags: { pull: boolean }) => (await load()).makeImage(image, flags));
  sandbox
    .command('store')
    .description('start an S3 server in the sandbox, and make it the default place for backups')
    .action(async () => (await import('./sandbox-store.ts')).offerStore());
  sandbox.command('agent', { hidden: true }).action(async () => (await import('../sandbox/agent.ts')).runAgent());
}
