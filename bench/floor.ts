// The floor: the objects that Keelson would make, written straight to the API server with no operator involved.
import { Claim, ConfigMap, DisruptionBudget, Pod, Secret, Service } from '../src/api/core.ts';
import type { Kind, KubeObject } from '../src/api/kind.ts';
import { LABEL } from '../src/api/labels.ts';
import { resolveCluster } from '../src/controllers/cluster/resolve.ts';
import { catalogueOf } from '../src/controllers/definitions/catalogue.ts';
import { renderCluster } from '../src/controllers/render.ts';
import { manifestOf } from '../test/support/clusters.ts';
import { historyOf } from '../test/support/history.ts';
import { client, type Located } from '../test/support/sandbox.ts';
import type { BenchedEngine } from './engine.ts';
import { whenLogged } from './measure.ts';

/** Each step returns the moment at which it was done. */
export interface Floor {
  create(): Promise<number>;
  scaleOut(): Promise<number>;
  scaleIn(): Promise<number>;
  restart(leader: Located | undefined): Promise<number>;
  /** Restarts these pods all at once. */
  replace(isDue: (pod: string) => boolean): Promise<number>;
  remove(): Promise<number>;
}

interface Part {
  readonly kind: Kind;
  readonly object: KubeObject;
}

const KINDS: readonly Kind[] = [Secret, ConfigMap, Service, DisruptionBudget, Claim, Pod];

type Floored = Pick<BenchedEngine, 'spec' | 'component'> & { readonly logs: { readonly serving: RegExp } };

export function floorOf(engine: Floored, cluster: Located): Floor {
  const { namespace } = cluster;
  const [three, five] = [partsOf(engine, cluster, 3), partsOf(engine, cluster, 5)];
  const added = five.filter(
    (part) => !three.some((other) => other.kind === part.kind && nameOf(other) === nameOf(part)),
  );

  async function start(parts: readonly Part[]): Promise<number> {
    const write = (some: readonly Part[]) => Promise.all(some.map(({ kind, object }) => client.apply(kind, object)));
    await write(parts.filter((part) => !isPod(part)));
    await write(parts.filter(isPod));
    const serving = parts
      .filter(isPod)
      .map((part) => whenLogged({ namespace, name: nameOf(part) }, engine.logs.serving));
    return Math.max(...(await Promise.all(serving)));
  }

  async function stop(parts: readonly Part[]): Promise<number> {
    using pods = await historyOf(Pod, { namespace });
    await Promise.all(parts.map(({ kind, object }) => client.delete(kind, object.metadata)));
    const gone = (name: string) =>
      pods.first(`${name} to go`, ({ type, object }) => type === 'DELETED' && object.metadata.name === name);
    const ends = await Promise.all(parts.filter(isPod).map(nameOf).map(gone));
    return Math.max(...ends.map(({ at }) => at));
  }

  return {
    create: () => start(three),
    scaleOut: () => start([...five.filter(({ kind }) => kind === ConfigMap), ...added]),
    scaleIn: () => stop(added),
    async restart(leader) {
      const leads = (part: Part) => Number(nameOf(part) === leader?.name);
      const members = three.filter(
        (part) => isPod(part) && part.object.metadata.labels?.[LABEL.component] === engine.component,
      );
      let end = 0;
      for (const pod of members.toSorted((a, b) => leads(a) - leads(b))) {
        await stop([pod]);
        end = await start([pod]);
      }
      return end;
    },
    async replace(isDue) {
      const due = three.filter((part) => isPod(part) && isDue(nameOf(part)));
      await stop(due);
      return start(due);
    },
    remove: () => stop(three),
  };
}

const isPod = ({ kind }: Part): boolean => kind === Pod;
const nameOf = ({ object }: Part): string => object.metadata.name;

function partsOf(engine: Floored, cluster: Located, replicas: number): Part[] {
  const resolved = resolveCluster(manifestOf(cluster, engine.spec({ replicas })), catalogueOf([]));
  if (!resolved.ok) throw new Error(`the benchmark's own Cluster is invalid: ${resolved.problems.join('; ')}`);
  return renderCluster(resolved.value, 'cluster.local').flatMap((object) => {
    const kind = KINDS.find((candidate) => candidate.kind === object.kind);
    return kind ? [{ kind, object: JSON.parse(JSON.stringify(object, withoutOperator)) as KubeObject }] : [];
  });
}

/** No operator watches these objects, owns them, makes their passwords or answers a pre-stop hook that waits for it. */
function withoutOperator(key: string, value: unknown): unknown {
  if (key === LABEL.managedBy) return 'benchmark';
  // This one keeps a node from clients until the operator admits it.
  if (key === 'hold.sh') return '';
  if (key === 'password') return btoa('benchmark');
  return key === 'ownerReferences' || key === 'preStop' ? undefined : value;
}
