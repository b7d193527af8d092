// Adds shards to a sharded cluster and empties those that leave. MongoDB's balancer moves the chunks; what it leaves
// behind is moved from here. All progress is kept by the config servers, so a drain goes on without the operator.
import { hash } from 'node:crypto';
import { listOf } from '../../api/problems.ts';
import { done, type Group, type Link, type Member, type Peer, wait } from '../engine.ts';
import type { Holding, Shard, Sharder } from '../sharder.ts';
import { addressOf, BOOKKEEPING } from './access.ts';
import { type Catalog, LAPSED_PAUSE, type Remains } from './catalog.ts';
import { type Command, isServerError, MAJORITY } from './connection.ts';
import { firstOf, moveOf, type Order, type Plan, send } from './plan.ts';
import { ENGINE } from './parts.ts';
import { type Heard, isWorking, type ReplicaSet, replicaSetOf } from './replica-set.ts';
import type { ServerReport } from './report.ts';
import { planCompatibility } from './versions.ts';

type Shards = readonly Shard<ServerReport>[];
type Peers = readonly Peer<ServerReport>[];

interface Sharded {
  readonly shards: Shards;
  readonly config: ReplicaSet;
  readonly catalog: Catalog;
  readonly routers: { readonly group: Group; readonly reports: Heard };
  readonly router: { readonly group: Group; readonly member: Member };
}

const heardOf = (peers: Peers, engine: string) => peers.find((peer) => peer.engine === engine)?.heard;

function configOf(peers: Peers): ReplicaSet | undefined {
  const heard = heardOf(peers, ENGINE['config-server']);
  return heard && replicaSetOf(heard.group, heard.reports);
}

function routerOf(peers: Peers): Sharded['router'] | undefined {
  const { group, reports } = heardOf(peers, ENGINE.router) ?? {};
  const member = group?.members.find(({ name, pod }) => reports?.has(name) && !pod?.metadata.deletionTimestamp);
  return group && member && { group, member };
}

export function planShards(shards: Shards, peers: Peers): Plan {
  const [config, routers, router] = [configOf(peers), heardOf(peers, ENGINE.router), routerOf(peers)];
  if (!config?.catalog) return wait('Waiting for the config servers to have a primary');
  if (!routers || !router) return wait('Waiting for a mongos');
  const sharded = { shards, config, catalog: config.catalog, routers, router };
  if (config.catalog.pause === 'lapsed') return planResume(sharded);

  // Nothing is emptied before all that can receive it are there.
  const joining = firstOf(...shards.filter(({ fate }) => fate === 'stay').map((shard) => planStay(sharded, shard)));
  if (joining.kind !== 'done') return joining;
  const leavers = shards.filter(({ fate }) => fate !== 'stay');
  if (leavers.length > 0) return firstOf(...leavers.map((shard) => planLeave(sharded, shard)));
  return planCompatibility(config.compatibility, [config, routers, ...shards], router);
}

const order = ({ router }: Sharded, message: string, command: Command): Order => ({
  kind: 'command',
  reason: 'Reshard',
  message,
  command,
  ...router,
});

function planResume(sharded: Sharded): Plan {
  const forget = { delete: BOOKKEEPING, deletes: [{ q: LAPSED_PAUSE, limit: 1 }] };
  const command = sharded.catalog.balancer === 'off' ? { balancerStart: 1 } : forget;
  return order(sharded, 'Starting the balancer after a backup', command);
}

function planStay(sharded: Sharded, { group, reports }: Shard<ServerReport>): Plan {
  const { name } = group;
  const entry = sharded.catalog.shards.get(name);
  if (entry?.remains) {
    // Before MongoDB 8.3 there is no command for this.
    const updates = [{ q: { _id: name }, u: { $unset: { draining: true } } }];
    return order(sharded, `Keeping ${name} after all`, {
      update: 'shards',
      updates,
      ...MAJORITY,
      $db: 'config',
    });
  }
  if (entry) return done;
  const set = replicaSetOf(group, reports);
  if (!set || group.founding) return wait(`Waiting for ${name} to have a primary`);
  // A shard that has been removed keeps the shells of its collections, and is refused for them. Nothing is dropped for it.
  const wasRemoved = reports.get(set.primary.name)?.clusterId === sharded.catalog.clusterId;
  return {
    ...order(sharded, `Adding the shard ${name}`, { addShard: `${name}/${addressOf(set.primary)}`, name }),
    advice: wasRemoved
      ? 'Its volumes are those of a removed shard; list it in `offline` to get a new one instead'
      : undefined,
  };
}

function planLeave(sharded: Sharded, { group: { name }, fate }: Shard<ServerReport>): Plan {
  const entry = sharded.catalog.shards.get(name);
  if (!entry) return done;
  const { remains } = entry;
  if (remains?.chunks) return wait(whyChunksStay(sharded.catalog, name, remains));
  if (fate === 'hold') return done;
  if (!remains) return order(sharded, `Starting to drain ${name}`, { removeShard: name });

  // The same name always goes to the same shard, so a command that is sent again rejoins the move that is under way.
  const receivers = sharded.shards.filter((shard) => shard.fate === 'stay').map(({ group }) => group.name);
  const receiverOf = (namespace: string) =>
    receivers[hash('sha256', namespace.split('.')[0] ?? '', 'buffer').readUInt32BE() % receivers.length];
  const [[collection], [database]] = [remains.collections, remains.databases];
  if (collection) {
    const toShard = receiverOf(collection);
    const command = { moveCollection: collection, toShard };
    return { ...order(sharded, `Moving the collection ${collection} to ${toShard}`, command), resumes: true };
  }
  if (database) {
    const to = receiverOf(database);
    return {
      ...order(sharded, `Moving the database ${database} to ${to}`, { movePrimary: database, to }),
      resumes: true,
    };
  }
  return order(sharded, `Completing the removal of ${name}`, { removeShard: name });
}

function whyChunksStay({ balancer, pause }: Catalog, shard: string, { jumbo, unbalanced }: Remains): string {
  const some = (names: readonly string[]) => listOf(names.slice(0, 3), 'and');
  if (pause) return 'Waiting for the balancer, which a backup has stopped';
  if (balancer === 'off') return `The balancer is stopped, so no chunk leaves ${shard}; run sh.startBalancer()`;
  if (jumbo.length > 0)
    return `A jumbo chunk of ${some(jumbo)} cannot leave ${shard}; split it or clear its flag, or move it with moveRange and forceJumbo`;
  if (unbalanced.length > 0)
    return `Balancing is disabled for ${some(unbalanced)}, whose chunks stay on ${shard}; run sh.enableBalancing()`;
  return `Waiting for the balancer to empty ${shard}${balancer === 'windowed' ? ', which it does only within its activeWindow' : ''}`;
}

export function holdingOf({ group, reports }: Shard<ServerReport>, peers: Peers): Holding {
  const catalog = configOf(peers)?.catalog;
  if (!catalog) return { kind: 'unknown' };
  const entry = catalog.shards.get(group.name);
  if (entry) return entry.remains ? { kind: 'data', amount: describe(entry.remains) } : { kind: 'unknown' };

  // Config servers that have lost their data do not list a shard either, but they are then another cluster's.
  const primary = replicaSetOf(group, reports)?.primary;
  const clusterId = (primary && reports.get(primary.name)?.clusterId) ?? group.memory.clusterId;
  const isEmpty = clusterId
    ? clusterId === catalog.clusterId
    : group.founding || (primary && isWorking(reports, primary));
  return { kind: isEmpty ? 'nothing' : 'unknown' };
}

function describe({ chunks, collections, databases }: Remains): string {
  const counts = { chunk: chunks, 'unsharded collection': collections.length, database: databases.length };
  const parts = Object.entries(counts).flatMap(([noun, count]) =>
    count > 0 ? `${count} ${noun}${count > 1 ? 's' : ''}` : [],
  );
  return listOf(parts, 'and') || 'no more data';
}

export function shard(dial: Link['dial']): Sharder<ServerReport> {
  return {
    converge: (shards, peers) => moveOf(dial, planShards(shards, peers)),
    holdings: (shards, peers) =>
      new Map(shards.filter(({ fate }) => fate !== 'stay').map((one) => [one.group.name, holdingOf(one, peers)])),
    // Every move was committed by a majority of its receiver. What is left to rule out is an addShard that is still
    // under way, and removeShard waits for that one's lock.
    async awaitCopies(shards, peers) {
      const router = routerOf(peers);
      if (!router) throw new Error('no mongos answers');
      for (const { group } of shards.filter((one) => one.fate !== 'stay' && holdingOf(one, peers).kind === 'nothing')) {
        const { state } = await send<{ state: string }>(dial, router.group, router.member, {
          removeShard: group.name,
        }).catch((error: unknown) => {
          if (isServerError(error, 'ShardNotFound')) return { state: 'completed' };
          throw error;
        });
        if (state !== 'completed') throw new Error(`${group.name} is still a shard`);
      }
    },
    close() {},
  };
}
