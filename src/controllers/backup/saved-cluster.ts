// The copy of a Cluster that each backup keeps, and the new Cluster that is made from it. Pure.
import { BACKUP_ANNOTATION } from '../../api/backup-labels.ts';
import type { ClusterRestore } from '../../api/backup-terms.ts';
import type { ComponentSpec } from '../../api/cluster.ts';
import type { EnvVar } from '../../api/core.ts';
import type { Ref } from '../../api/kind.ts';
import { type Backup, Cluster } from '../../api/kinds.ts';
import { type Checked, invalid, valid } from '../../api/problems.ts';
import type { Issuer } from '../../api/tls.ts';

/** What a component runs with, which its entry in the Cluster may leave open or have had overridden. */
export interface Running {
  readonly serviceVersion?: string;
  /** Parameters, by the name of their config. */
  readonly parameters: Readonly<Record<string, Record<string, string>>>;
}

const CREDENTIAL = {
  name: /pass|pwd|secret|token|credential|auth$|digest$|[^a-z]key$|^key$/i,
  /** An option among others, or a URL with a login. */
  value: /(pass(word)?|secret|token|digest)\s*[=:]|:\/\/[^/:@]*:[^/@]*@/i,
};
const isCredential = (name: string, value = ''): boolean => CREDENTIAL.name.test(name) || CREDENTIAL.value.test(value);

type Entry = Omit<ComponentSpec, 'name'> & { readonly name?: string };

/** Passwords, and the Secrets that held them, are left out: the first must not be stored, and the second may be gone. */
export function savedSpecOf(spec: Cluster['spec'], runningOf: (unit: string) => Running | undefined): Cluster['spec'] {
  const save = <T extends Entry>(unit: string, entry: T): T => {
    const running = runningOf(unit);
    const names = new Set([
      ...(entry.configs ?? []).map(({ name }) => name),
      ...Object.keys(running?.parameters ?? {}),
    ]);
    const configs = [...names].map((name) => {
      const given = entry.configs?.find((config) => config.name === name);
      const values = Object.entries(running ? (running.parameters[name] ?? {}) : (given?.variables ?? {}));
      return {
        ...given,
        name,
        variables: Object.fromEntries(values.filter(([key, value]) => !isCredential(key, value ?? ''))),
      };
    });
    return {
      ...entry,
      serviceVersion: running?.serviceVersion ?? entry.serviceVersion,
      configs: configs.length > 0 ? configs : undefined,
      systemAccounts: entry.systemAccounts?.map(({ name, disabled }) => ({ name, disabled })),
      // These name pods of the old Cluster.
      offlineInstances: undefined,
      stop: undefined,
    };
  };
  const saved = {
    ...spec,
    restore: undefined,
    componentSpecs: spec.componentSpecs?.map((entry) => save(entry.name, entry)),
    shardings: spec.shardings?.map((one) => ({ ...one, offline: undefined, template: save(one.name, one.template) })),
  };
  return JSON.parse(JSON.stringify(saved, withoutOwnedValues)) as Cluster['spec'];
}

/** At any depth: credentials among variables, certificates in Secrets, and addresses that only one Service can have. */
function withoutOwnedValues(key: string, value: unknown): unknown {
  if (['nodePort', 'clusterIP', 'clusterIPs', 'loadBalancerIP'].includes(key)) return undefined;
  if (key === 'issuer' || key === 'peerIssuer')
    return (value as Issuer | undefined)?.secretRef ? { name: 'KubeBlocks' } : value;
  const isKept = (one: EnvVar) => !one.valueFrom?.secretKeyRef && !isCredential(one.name, one.value);
  return key === 'env' && Array.isArray(value) ? value.filter(isKept) : value;
}

export function snapshotOf({ name, namespace }: Ref, spec: unknown): Record<string, string> {
  const { apiVersion, kind } = Cluster;
  return { [BACKUP_ANNOTATION.cluster]: JSON.stringify({ apiVersion, kind, metadata: { name, namespace }, spec }) };
}

export function restoredCluster(
  backup: Backup,
  { name, namespace }: Ref,
  parameters?: ClusterRestore['parameters'],
): Checked<Cluster> {
  const { metadata } = backup;
  const source = {
    apiGroup: 'dataprotection.kubeblocks.io',
    kind: 'Backup',
    name: metadata.name,
    namespace: metadata.namespace,
  } as const;
  try {
    const { spec } = JSON.parse(metadata.annotations?.[BACKUP_ANNOTATION.cluster] ?? '') as Cluster;
    const { apiVersion, kind } = Cluster;
    return valid({
      apiVersion,
      kind,
      metadata: { name, namespace },
      spec: { ...spec, restore: { source, parameters } },
    });
  } catch {
    return invalid(`Backup ${metadata.name} has no copy of its Cluster; write a Cluster with spec.restore instead`);
  }
}
