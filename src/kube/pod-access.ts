// The two ways into a pod: a connection to one of its ports, and a command in one of its containers.
import type { Client } from './client.ts';
import { type Dial, dialerFor } from './dial.ts';
import type { Exec } from './exec.ts';

export interface PodAccess {
  readonly dial: Dial;
  /** The command is part of a URL, which audit logs keep. Send secrets through `stdin`. */
  readonly exec: Exec;
}

export function podAccessOf(client: Client): PodAccess {
  return {
    dial: dialerFor(client),
    exec: async (pod, options) => (await import('./exec.ts')).exec(client, pod.metadata, options),
  };
}
