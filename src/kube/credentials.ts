// Who we are to the API server: a token, a client certificate, or what a credential plugin prints.
import { readFileSync } from 'node:fs';
import { messageOf } from '../api/problems.ts';

export interface Identity {
  readonly authorization?: string;
  readonly cert?: string;
  readonly key?: string;
}

export interface Credentials {
  current(): Promise<Identity>;
  /** Drops whatever is cached, after the server has rejected it. */
  expire(): void;
}

export interface Plugin {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args?: readonly string[];
  readonly env?: readonly { readonly name: string; readonly value: string }[];
  readonly installHint?: string;
  readonly provideClusterInfo?: boolean;
}

const tokenRereadMs = 60_000;

export function fixedCredentials(identity: Identity): Credentials {
  return { current: () => Promise.resolve(identity), expire() {} };
}

/** The kubelet replaces a projected token minutes before it expires, so reading it once a minute is enough. */
export function tokenFileCredentials(path: string, certificate: Identity = {}): Credentials {
  let identity = certificate;
  let readAt = -Infinity;
  return {
    async current() {
      if (performance.now() - readAt > tokenRereadMs) {
        identity = { ...certificate, authorization: `Bearer ${readFileSync(path, 'utf8').trim()}` };
        readAt = performance.now();
      }
      return identity;
    },
    expire() {
      readAt = -Infinity;
    },
  };
}

export function pluginCredentials(plugin: Plugin, cluster: object): Credentials {
  const spec = { interactive: false, ...(plugin.provideClusterInfo && { cluster }) };
  const request = JSON.stringify({ apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec });
  const exec = { ...plugin, env: [...(plugin.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: request }] };

  // The package's entry point is slow to load and needs a newer Node; this one module is neither.
  const load = async () => new (await import('@kubernetes/client-node/dist/exec_auth.js')).ExecAuth();
  let runner: ReturnType<typeof load> | undefined;
  let running: Promise<Identity> | undefined;

  async function run(): Promise<Identity> {
    const result: { cert?: string; key?: string; headers: Record<string, string> } = { headers: {} };
    try {
      await (await (runner ??= load())).applyAuthentication({ name: plugin.command, exec }, result);
    } catch (error) {
      // A syntax error would quote the plugin's output, which may hold a token.
      const why = error instanceof SyntaxError ? 'its output is not JSON' : messageOf(error).trim();
      const lines = [`the kubeconfig's credential plugin "${plugin.command}" failed: ${why}`, plugin.installHint];
      throw new Error(lines.filter(Boolean).join('\n'));
    }
    return { authorization: result.headers.Authorization, cert: result.cert, key: result.key };
  }

  return {
    current: () => (running ??= run().finally(() => (running = undefined))),
    expire() {
      runner = undefined;
    },
  };
}
