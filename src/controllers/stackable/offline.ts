// Judges Stackable's kinds with no cluster to look in, for `keelson validate` and `keelson render`. Pure.
import type { Kind, KubeObject } from '../../api/kind.ts';
import { AuthenticationClass, SecretClass, ZookeeperCluster, ZookeeperZnode } from '../../api/stackable-kinds.ts';
import type { ResolvedCluster } from '../cluster/resolve.ts';
import type { Catalogue } from '../definitions/catalogue.ts';
import { judgeZookeeper } from './judge.ts';
import { znodeProblems } from './znode-rules.ts';

export interface Findings {
  readonly problems?: readonly string[];
  readonly resolved?: ResolvedCluster;
  /** What is made beside the Cluster's own objects. */
  readonly companions?: readonly KubeObject[];
}

/** Finds nothing in another kind. A class or a ConfigMap that is not among `others` is taken to exist. */
export function judgeOffline(object: KubeObject, others: readonly KubeObject[], catalogue: Catalogue): Findings {
  if (object.kind === ZookeeperZnode.kind) return { problems: znodeProblems(object as ZookeeperZnode) };
  if (object.kind !== ZookeeperCluster.kind) return {};
  const find = <T extends KubeObject & { spec: object }>(
    { apiVersion, kind }: Kind<T>,
    name: string,
    spec: T['spec'],
  ) =>
    (others.find((other) => other.kind === kind && other.metadata.name === name) ?? {
      apiVersion,
      kind,
      metadata: { name },
      spec,
    }) as T;
  const { namespace = 'default' } = object.metadata;
  const referents = {
    secretClass: (name: string) =>
      find(SecretClass, name, { backend: { autoTls: { ca: { secret: { name, namespace } } } } }),
    authenticationClass: (name: string) =>
      find(AuthenticationClass, name, { provider: { tls: { clientCertSecretClass: name } } }),
    configValue: () => '',
  };
  const judged = judgeZookeeper(object as ZookeeperCluster, referents, catalogue);
  if (!judged.ok) return { problems: judged.problems };
  const { resolved, cluster, objects } = judged.value;
  return { resolved, companions: [cluster, ...objects] };
}
