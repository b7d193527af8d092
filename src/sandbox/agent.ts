// The sandbox's own services, in one process: the relay from the host, the image registry and the volume provisioner.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { text } from 'node:stream/consumers';
import { network } from './configuration.ts';
import { createRegistry } from './images/registry.ts';
import { keelsonCommand } from './paths.ts';
import { provisionVolumes } from './provisioner.ts';
import { relay } from './relay.ts';

/** Open since launch: see launchAgent. */
const hostNetworkDescriptor = 3;

/** Packages cannot be reached from the sandbox, so a build runs in the host's network. */
async function buildOnHost(reference: string): Promise<void> {
  const command = ['--net=/proc/self/fd/3', ...keelsonCommand, 'sandbox', 'image', '--no-pull', '--', reference];
  const child = spawn('nsenter', command, { stdio: ['ignore', 'inherit', 'pipe', hostNetworkDescriptor] });
  const [output] = await Promise.all([child.stderr ? text(child.stderr) : '', once(child, 'close')]);
  process.stderr.write(output);
  if (child.exitCode !== 0) throw new Error(/^error: (.*)/m.exec(output)?.[1] ?? `cannot build ${reference}`);
}

export async function runAgent(): Promise<void> {
  if (!process.send) throw new Error('the agent is started by: keelson sandbox up');
  process.send('waiting');
  const [, listener] = (await once(process, 'message')) as [string, Server];
  relay(listener, (listener.address() as AddressInfo).port);
  await once(createRegistry(buildOnHost).listen(network.registryPort, '127.0.0.1'), 'listening');
  process.send('serving');
  await provisionVolumes();
}
