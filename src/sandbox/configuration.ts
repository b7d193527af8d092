// Writes the credentials and configuration files of a new sandbox.
import { randomBytes } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { kubeconfigPath, stateDirectory } from './paths.ts';
import { run } from './programs.ts';
import { kubernetes, prefixOf } from './tools.ts';

export const network = {
  nodeAddress: '10.200.0.1',
  podRange: '10.244.0.0/16',
  serviceRange: '10.96.0.0/16',
  apiServiceAddress: '10.96.0.1',
  registryPort: 5000,
} as const;

const contextName = 'keelson-sandbox';
export const pauseImage = 'registry.k8s.io/pause:3.10';
export const registriesDirectory = join(stateDirectory, 'registries');
const certificatePath = join(stateDirectory, 'certificate.pem');

const podNetwork = {
  cniVersion: '1.0.0',
  name: 'pods',
  plugins: [
    {
      type: 'bridge',
      bridge: 'cni0',
      isDefaultGateway: true,
      hairpinMode: true,
      ipam: { type: 'host-local', subnet: network.podRange },
    },
  ],
};

const kubelet = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
  authentication: {
    anonymous: { enabled: false },
    webhook: { enabled: false },
    x509: { clientCAFile: certificatePath },
  },
  authorization: { mode: 'AlwaysAllow' },
  clusterDNS: [network.nodeAddress],
  clusterDomain: 'cluster.local',
  resolvConf: '',
  maxPods: 250,
  kubeAPIQPS: 500,
  kubeAPIBurst: 1000,
  // A pull lasts as long as the image takes to build, and must not hold up the others.
  serializeImagePulls: false,
  registryPullQPS: 0,
  // The disk and the memory are shared with the host: only real exhaustion counts.
  failSwapOn: false,
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'memory.available': '100Mi', 'nodefs.available': '100Mi', 'imagefs.available': '100Mi' },
  // With these the kubelet does without CAP_SYS_RESOURCE.
  oomScoreAdj: 0,
  featureGates: { KubeletInUserNamespace: true },
};

const containerd = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${pauseImage}"
disable_apparmor = true
restrict_oom_score_adj = true
registry.config_path = ${JSON.stringify(registriesDirectory)}
cni.conf_dir = ${JSON.stringify(join(stateDirectory, 'cni'))}
cni.bin_dir = ${JSON.stringify(join(prefixOf(kubernetes), 'lib/cni'))}
`;

// Names outside the cluster get a prompt "no such name" rather than a time-out.
const coredns = `cluster.local in-addr.arpa {
  bind ${network.nodeAddress}
  kubernetes {
    kubeconfig kubeconfig ${contextName}
    pods insecure
    ttl 1
  }
}
. {
  bind ${network.nodeAddress}
  template ANY ANY {
    rcode NXDOMAIN
  }
}
`;

function kubeconfig(port: number, certificate: Buffer, token: string): object {
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': certificate.toString('base64') };
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: contextName, cluster }],
    users: [{ name: contextName, user: { token } }],
    contexts: [{ name: contextName, context: { cluster: contextName, user: contextName } }],
    'current-context': contextName,
  };
}

/** One key serves the API, signs service account tokens and identifies the API server to the kubelet. */
async function createCertificate(): Promise<Buffer> {
  const addresses = ['127.0.0.1', network.nodeAddress, network.apiServiceAddress].map((address) => `IP:${address}`);
  const names = ['', '.svc', '.svc.cluster.local'].map((suffix) => `DNS:kubernetes.default${suffix}`);
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', 'key.pem'];
  const subject = ['-subj', `/CN=${contextName}`, '-addext', `subjectAltName=${[...addresses, ...names].join()}`];
  await run(['openssl', 'req', '-x509', '-days', '3650', ...key, ...subject, '-out', certificatePath], {
    cwd: stateDirectory,
  });
  return readFile(certificatePath);
}

export async function writeConfiguration(port: number): Promise<void> {
  const token = randomBytes(24).toString('hex');
  const files = {
    'tokens.csv': `${token},admin,admin,system:masters\n`,
    'kubelet.json': JSON.stringify(kubelet),
    'cni/pods.conflist': JSON.stringify(podNetwork),
    'containerd.toml': containerd,
    // containerd ignores a file that has no table of hosts.
    'registries/_default/hosts.toml': `server = "http://127.0.0.1:${network.registryPort}"\n[host]\n`,
    'resolv.conf': `nameserver ${network.nodeAddress}\nsearch svc.cluster.local cluster.local\noptions ndots:5\n`,
    Corefile: coredns,
  };
  for (const [name, content] of Object.entries(files)) {
    const path = join(stateDirectory, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
  }
  const content = JSON.stringify(kubeconfig(port, await createCertificate(), token), null, 2);
  await writeFile(kubeconfigPath, content, { mode: 0o600 });
}
