// The flags of `keelson install` and `keelson uninstall`.
import type { Command } from 'commander';
import { repeated } from './flags.ts';
import type { InstallFlags, ReleaseFlags } from './install-release.ts';

const load = () => import('./install-release.ts');

function releaseCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option('--kubeconfig <path>', 'kubeconfig file (default: KUBECONFIG or ~/.kube/config)')
    .option('--context <name>', 'kubeconfig context (default: the current one)')
    .option('-n, --namespace <name>', "the operator's namespace (default: keelson-system)");
}

export function registerInstall(program: Command): void {
  releaseCommand(program, 'install', 'install or upgrade the CRDs and the operator')
    .option('--image <reference>', "the operator's image; needed outside the sandbox, since none is published")
    .option('--watch-namespaces <a,b>', 'confine the operator and its permissions to these namespaces (default: all)')
    .option('--no-stackable', "leave out the CRDs of Stackable's kinds")
    .option('--set <key=value>', 'set a chart value; repeatable', repeated)
    .action(async (flags: InstallFlags) => (await load()).install(flags));
  releaseCommand(program, 'uninstall', 'remove the operator; CRDs and databases stay').action(
    async (flags: ReleaseFlags) => (await load()).uninstall(flags),
  );
}
