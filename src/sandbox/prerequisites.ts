// What the sandbox needs of the machine: the parts that it cannot install, and the Debian packages that it can.
import { existsSync } from 'node:fs';
import { withLock } from './lock.ts';
import { findProgram, run } from './programs.ts';
import { progress } from './progress.ts';

/** Each package, and the program that shows it to be there. */
const debianPackages = {
  conntrack: 'conntrack',
  containerd: 'ctr',
  iproute2: 'ip',
  iptables: 'iptables',
  mmdebstrap: 'mmdebstrap',
  nftables: 'nft',
  openssl: 'openssl',
};

function missingPackages(): string[] {
  const missing = Object.entries(debianPackages).flatMap(([name, program]) => (findProgram(program) ? [] : [name]));
  // Ubuntu lacks the keys with which mmdebstrap checks Debian's archive.
  return existsSync('/usr/share/keyrings/debian-archive-keyring.gpg')
    ? missing
    : [...missing, 'debian-archive-keyring'];
}

function unmetNeeds(): string[] {
  if (process.platform !== 'linux') return ['Linux'];
  const packages = findProgram('apt-get') ? [] : missingPackages();
  return [
    ...(process.getuid?.() === 0 ? [] : ['root']),
    ...(findProgram('micromamba') ? [] : ['micromamba on PATH']),
    ...(packages.length === 0 ? [] : [`apt-get (to install ${packages.join(', ')})`]),
  ];
}

export function checkPrerequisites(): void {
  const needs = unmetNeeds();
  if (needs.length === 0) return;
  throw new Error(
    `the sandbox needs ${new Intl.ListFormat('en').format(needs)}. To run the demo on a cluster that you have, ` +
      'such as kind, use: npm start -- --context NAME (or keelson demo --context NAME)',
  );
}

export async function installDebianPackages(): Promise<void> {
  if (missingPackages().length === 0) return;
  await withLock('apt', async () => {
    const packages = missingPackages();
    if (packages.length === 0) return;
    progress(`Installing ${packages.join(', ')} with apt-get`);
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    await run(['apt-get', 'update'], { env });
    await run(['apt-get', 'install', '--yes', '--no-install-recommends', '--no-remove', ...packages], { env });
  });
}
