// Reads kubeconfig files by kubectl's rules: the first file to name a thing wins, and paths are relative to their file.
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parse, YAMLError } from 'yaml';
import { fixedCredentials, pluginCredentials, tokenFileCredentials } from './credentials.ts';
import type { Credentials, Plugin } from './credentials.ts';
import { messageOf } from '../api/problems.ts';
import type { Endpoint } from './transport.ts';

interface Sections {
  context: { cluster?: string; user?: string; namespace?: string };
  cluster: {
    server?: string;
    'certificate-authority'?: string;
    'certificate-authority-data'?: string;
    'tls-server-name'?: string;
    'insecure-skip-tls-verify'?: boolean;
  };
  user: {
    token?: string;
    tokenFile?: string;
    'client-certificate'?: string;
    'client-certificate-data'?: string;
    'client-key'?: string;
    'client-key-data'?: string;
    exec?: Plugin;
  };
}

interface File {
  readonly path: string;
  readonly content: Readonly<Record<string, unknown>>;
}

interface Entry<Section extends keyof Sections> {
  readonly fields: Sections[Section];
  readonly directory: string;
  /** Names the entry in a message. */
  readonly where: string;
}

const useKubectlProxy = 'run `kubectl proxy` and use a context whose server is the address that it prints';

/** Ignoring one of these would connect by another route, or as another user, than the file asks for. */
const refusedFields: Readonly<Record<string, string>> = {
  'proxy-url': useKubectlProxy,
  as: useKubectlProxy,
  'as-groups': useKubectlProxy,
  username: 'use a token or a client certificate',
  'auth-provider': 'use an exec credential plugin, such as kubelogin',
};

export function readKubeconfig(paths: readonly string[], contextName?: string): Endpoint {
  const files = paths.map(readFile);
  const name = contextName ?? files.map((file) => file.content['current-context']).find(Boolean);
  if (typeof name !== 'string') throw new Error(`${paths.join(', ')}: no current-context is set; pass --context`);

  const context = find(files, 'context', name).fields;
  const cluster = find(files, 'cluster', context.cluster ?? '');
  const { fields } = cluster;
  const ca = readPem(cluster, fields['certificate-authority-data'], fields['certificate-authority']);
  return {
    server: serverOf(cluster),
    tls: { ca, servername: fields['tls-server-name'], rejectUnauthorized: fields['insecure-skip-tls-verify'] !== true },
    credentials: context.user ? credentialsOf(find(files, 'user', context.user), cluster, ca) : fixedCredentials({}),
    namespace: context.namespace || 'default',
    inCluster: false,
  };
}

function readFile(path: string): File {
  try {
    // A pretty error quotes the line, which may hold a token.
    const content: unknown = parse(readFileSync(path, 'utf8'), { prettyErrors: false }) ?? {};
    if (typeof content !== 'object' || Array.isArray(content)) throw new Error('it is not a YAML mapping');
    return { path, content: content as File['content'] };
  } catch (error) {
    const position = error instanceof YAMLError ? ` at character ${error.pos[0] + 1}` : '';
    throw new Error(`cannot read the kubeconfig ${path}: ${messageOf(error)}${position}`);
  }
}

function find<Section extends keyof Sections>(files: readonly File[], section: Section, name: string): Entry<Section> {
  const entries = files.flatMap(({ path, content }) => {
    const items = content[`${section}s`] ?? [];
    if (!Array.isArray(items)) throw new Error(`${path}: ${section}s must be a list`);
    return (items as ({ name?: string } & Partial<Sections>)[]).filter(Boolean).map((item) => ({ path, item }));
  });
  const entry = entries.find(({ item }) => item.name === name);
  if (!entry) {
    const choice = entries.length > 0 ? `; choose ${entries.map(({ item }) => item.name).join(', ')}` : '';
    throw new Error(`${files.map((file) => file.path).join(', ')}: there is no ${section} "${name}"${choice}`);
  }
  const fields = entry.item[section] ?? {};
  const where = `${entry.path}: ${section} "${name}"`;
  for (const [field, value] of Object.entries(fields)) {
    if (value && Object.hasOwn(refusedFields, field)) {
      throw new Error(`${where}: ${field} is not supported; ${refusedFields[field]}`);
    }
  }
  return { fields, directory: dirname(entry.path), where };
}

function serverOf({ fields: { server = '' }, where }: Entry<'cluster'>): URL {
  if (/^https?:\/\//.test(server) && URL.canParse(server)) return new URL(server);
  throw new Error(`${where}: server "${server}" is not a URL; write it as https://HOST:PORT`);
}

function credentialsOf(user: Entry<'user'>, cluster: Entry<'cluster'>, ca?: string): Credentials {
  const { fields, directory, where } = user;
  const cert = readPem(user, fields['client-certificate-data'], fields['client-certificate']);
  const key = readPem(user, fields['client-key-data'], fields['client-key']);
  if (!cert !== !key) throw new Error(`${where}: client-certificate and client-key must be given together`);

  if (fields.tokenFile) return tokenFileCredentials(resolve(directory, fields.tokenFile), { cert, key });
  if (fields.token) return fixedCredentials({ cert, key, authorization: `Bearer ${fields.token}` });
  if (cert || !fields.exec) return fixedCredentials({ cert, key });

  const { command } = fields.exec;
  if (!command) throw new Error(`${where}: exec.command is missing`);
  return pluginCredentials(
    { ...fields.exec, command: command.includes('/') ? resolve(directory, command) : command },
    { ...cluster.fields, 'certificate-authority-data': ca && Buffer.from(ca).toString('base64') },
  );
}

function readPem({ directory, where }: Entry<keyof Sections>, data?: string, path?: string): string | undefined {
  if (data) return Buffer.from(data, 'base64').toString();
  try {
    return path ? readFileSync(resolve(directory, path), 'utf8') : undefined;
  } catch (error) {
    throw new Error(`${where}: ${messageOf(error)}`);
  }
}
