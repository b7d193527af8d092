// The flags of `keelson validate` and `keelson render`.
import type { Command } from 'commander';
import { outputOption, repeated } from './flags.ts';
import type { ManifestFlags, RenderFlags } from './manifest-actions.ts';

const load = () => import('./manifest-actions.ts');

export function registerManifest(program: Command): void {
  const command = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .requiredOption('-f, --filename <path>', 'a file, a directory, or - for standard input; repeatable', repeated)
      .option('-R, --recursive', 'read subdirectories too')
      .option('-n, --namespace <name>', 'the namespace of objects that name none (default: default)');

  command('validate', 'check manifests, with no cluster; exits with 1 if any is invalid').action(
    async (flags: ManifestFlags) => (await load()).validate(flags),
  );
  command('render', 'print the objects that Clusters would be made of, with no cluster')
    .addOption(outputOption('yaml', 'json', 'name').default('yaml'))
    .option('--cluster-domain <domain>', "the cluster's DNS suffix", 'cluster.local')
    .action(async (flags: RenderFlags) => (await load()).render(flags));
}
