// A kubeconfig with just the permissions that Keelson's chart gives the operator, on a bare API server.
import { join } from 'node:path';
import { chartDirectory } from '../../src/cli/install-crds.ts';
import { toolPath } from '../../src/sandbox/index.ts';
import { run } from '../../src/sandbox/programs.ts';
import { type ApiServer, writeKubeconfig } from './api-server.ts';

export async function withChartPermissions({ kubeconfig, directory, port }: ApiServer): Promise<string> {
  const [helm, kubectl] = [await toolPath('helm'), await toolPath('kubectl')];
  const only = ['--namespace=default', '--set=image=unused', '--show-only=templates/rbac.yaml'];
  const input = await run([helm, 'template', 'keelson', chartDirectory, ...only]);
  await run([kubectl, `--kubeconfig=${kubeconfig}`, 'apply', '--filename=-'], { input });
  const token = await run([kubectl, `--kubeconfig=${kubeconfig}`, 'create', 'token', 'keelson', '--duration=6h']);
  return writeKubeconfig(
    join(directory, 'operator-kubeconfig'),
    { server: `https://127.0.0.1:${port}`, 'certificate-authority': join(directory, 'cert.pem') },
    { token: token.trim() },
  );
}
