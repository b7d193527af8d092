// Which certificates a component asks for, where its pods get them, and the specs that cannot work. Pure.
import type { Container, Volume } from '../../api/core.ts';
import type { Component } from '../../api/kinds.ts';
import { certificateSecretName, type Issuer, type Purpose, PURPOSES, TLS_KEY } from '../../api/tls.ts';
import type { Resolved } from '../component/resolve.ts';
import { isBuiltIn } from '../definitions/catalogue.ts';

/** The names of a purpose's fields: what turns it on, its issuer, and its files in the definition. */
export const FIELD = {
  server: { on: 'tls', issuer: 'issuer', files: 'tls' },
  peer: { on: 'peerIssuer', issuer: 'peerIssuer', files: 'peerTls' },
} as const;

export const purposesOf = (spec: Component['spec']): Purpose[] => PURPOSES.filter((purpose) => spec[FIELD[purpose].on]);

export const issuerOf = ({ spec }: Resolved, purpose: Purpose): Issuer => spec[FIELD[purpose].issuer] ?? {};

const filesOf = ({ spec, definition }: Resolved) =>
  purposesOf(spec).flatMap((purpose) => {
    const files = definition.spec[FIELD[purpose].files];
    return files ? [{ purpose, ...files }] : [];
  });

export function certificateVolumesOf(resolved: Resolved): Volume[] {
  return filesOf(resolved).map(({ purpose, volumeName, defaultMode = 0o600, ...files }) => {
    const items = (['ca', 'cert', 'key', 'pem'] as const).flatMap((part) => {
      const path = files[`${part}File`];
      return path ? [{ key: TLS_KEY[part], path }] : [];
    });
    return {
      name: volumeName,
      secret: { secretName: certificateSecretName(resolved.name, purpose), defaultMode, items },
    };
  });
}

/** A built-in engine's sidecars have no use for the key. */
export function mountsOf(resolved: Resolved, { name, volumeMounts }: Container): Container['volumeMounts'] {
  const { definition } = resolved;
  const isSidecar = definition.spec.runtime.containers.slice(1).some((container) => container.name === name);
  const added = (isSidecar && isBuiltIn(definition) ? [] : filesOf(resolved))
    .filter(({ volumeName }) => !volumeMounts?.some((mount) => mount.name === volumeName))
    .map(({ volumeName, mountPath }) => ({ name: volumeName, mountPath, readOnly: true }));
  return added.length > 0 ? [...(volumeMounts ?? []), ...added] : volumeMounts;
}

export function tlsProblems({ spec, definition }: Resolved): string[] {
  return purposesOf(spec).flatMap((purpose) => {
    const { on, files: field } = FIELD[purpose];
    const { caFile, certFile, keyFile, pemFile } = definition.spec[field] ?? {};
    return (caFile ?? certFile ?? keyFile ?? pemFile)
      ? []
      : [`${on}: ${definition.metadata.name} does not support it, as it names no files under "${field}"`];
  });
}

export function toggleProblems(next: Resolved, { spec, status }: Component): string[] {
  if (next.engine.tls?.togglesLive || (spec.stop && status?.phase === 'Stopped')) return [];
  return PURPOSES.filter(
    (purpose) => purposesOf(spec).includes(purpose) !== purposesOf(next.spec).includes(purpose),
  ).map(
    (purpose) =>
      `${FIELD[purpose].on}: cannot be turned on or off while the component runs, as members with and without TLS cannot reach each other; undo this, stop the Cluster, and change it then`,
  );
}

/** Each opens with its field in the Cluster. */
export function disagreements(components: readonly Resolved[]): string[] {
  const joined = components.filter(({ engine }) => engine.tls?.allOrNone);
  const [secure, plain] = [true, false].map((on) => joined.find(({ spec }) => Boolean(spec.tls) === on));
  return secure && plain
    ? [`spec: ${secure.shortName} has TLS and ${plain.shortName} has not, so they cannot talk; set tls on both`]
    : [];
}
