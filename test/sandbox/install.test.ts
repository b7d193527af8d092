// What `keelson install` refuses. Shares a running sandbox, but no other installation may run meanwhile.
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { installCrds } from '../../src/cli/install-crds.ts';
import { connect } from '../../src/kube/connect.ts';
import { kubeconfigPath, start } from '../../src/sandbox/index.ts';
import { keelson, kubectl } from './commands.ts';

const install = (...flags) => keelson('install', '--kubeconfig', kubeconfigPath, '--namespace', 'refused', ...flags);
const createdNamespace = () => kubectl(['get', 'namespace', 'refused', '--ignore-not-found']);

beforeAll(async () => {
  await start();
  await installCrds(await connect({ kubeconfig: kubeconfigPath }));
});

test('CRDs that another operator owns are named, and nothing changes', async () => {
  const crds = ['clusters.apps.kubeblocks.io', 'components.apps.kubeblocks.io'];
  const label = (change) => kubectl(['label', 'crd', ...crds, '--overwrite', `app.kubernetes.io/managed-by${change}`]);
  onTestFinished(() => label('=keelson'));
  await label('=Helm');
  const versions = () => kubectl(['get', 'crd', ...crds, '--output=jsonpath={..metadata.resourceVersion}']);
  const before = await versions();

  await expect(install('--image', 'example.invalid/keelson:1')).rejects.toThrow(`=keelson: ${crds.join(', ')}. `);
  expect(await versions()).toBe(before);
  expect(await createdNamespace()).toBe('');
});

test('a value that the chart does not have is refused by name', async () => {
  await expect(install('--image', 'example.invalid/keelson:1', '--set', 'replica=2')).rejects.toThrow(/'replica'/);
  expect(await createdNamespace()).toBe('');
});
