// A kubeconfig with just the permissions that Keelson's chart gives the operator, on a bare API server.
import { join } from 'node:path';
import { chartDirectory } from '../../src/cli/install-crds.ts';
import { toolPath } from '../../src/sandbox/index.ts';
import { run } from '../../src/sandbox/programs.ts';
import { type ApiServer, writeKubeconfig } from './api-server.ts';

export async function withChartPermissions(server: ApiServer): Promise<string> {
  const only = ['--namespace=default', '--set=image=unused', '--show-only=templates/rbac.yaml'];
  const input = await run([await toolPath('helm'), 'template', 'keelson', chartDirectory, ...only]);
  await run([await toolPath('kubectl'), `--kubeconfig=${server.kubeconfig}`, 'apply', '--filename=-'], { input });
  return asReleaseIn(server, 'default');
}

/** For the service account of the release `keelson` in this namespace. */
export async function asReleaseIn({ kubeconfig, directory, port }: ApiServer, namespace: string): Promise<string> {
  const kubectl = [await toolPath('kubectl'), `--kubeconfig=${kubeconfig}`, `--namespace=${namespace}`];
  const token = await run([...kubectl, 'create', 'token', 'keelson', '--duration=6h']);
  return writeKubeconfig(
    join(directory, `${namespace}-kubeconfig`),
    { server: `https://127.0.0.1:${port}`, 'certificate-authority': join(directory, 'cert.pem') },
    { token: token.trim() },
  );
}
