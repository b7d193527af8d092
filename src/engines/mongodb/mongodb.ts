// MongoDB 6 to 8 on the official image: a replica set, or the three parts of a sharded cluster.
import type { EnvVar } from '../../api/core.ts';
import { memoryProblems } from '../built-in.ts';
import type { Engine, Group } from '../engine.ts';
import { KEY, PORT, ROOT } from './access.ts';
import { ARCHIVISTS } from './backup.ts';
import { CONFIG, definitionsOf, file, programOf } from './definitions.ts';
import { connect } from './driver.ts';
import { ENGINE, type Part, problemsAmong } from './parts.ts';
import { shard } from './sharder.ts';

const LEAST_MEMORY = { router: '128Mi', server: '384Mi' };

function engineFor(part: Part): Engine {
  const leastMemory = LEAST_MEMORY[part === 'router' ? part : 'server'];
  return {
    name: ENGINE[part],
    definitions: definitionsOf(part),
    defaults: {
      [CONFIG.files]: {
        [programOf(part).file]: file(part === 'router' ? 'mongos.conf' : 'mongod.conf'),
        'start.sh': file('mongodb-start.sh'),
        'ready.sh': file('mongodb-ready.sh'),
        'shell.sh': file('mongodb-shell.sh'),
      },
    },
    generate: (group) => ({
      [CONFIG.group]: { name: group.name, ...(part === 'router' && { 'config-servers': configServersOf(group) }) },
    }),
    environment: ({ secretOf }) => [
      { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
      fromSecret('MONGODB_ROOT_USER', secretOf(ROOT), 'username'),
      fromSecret('MONGODB_ROOT_PASSWORD', secretOf(ROOT), 'password'),
      fromSecret('MONGODB_KEY', secretOf(KEY), 'password'),
      fromSecret('MONGODB_FORMER_KEY', secretOf(KEY), 'password-in-use', true),
    ],
    readAtStart: ['memory', 'credentials'],
    accountsFrom: part === 'router' || part === 'shard' ? ENGINE['config-server'] : undefined,
    tls: { reloads: true, allOrNone: part !== 'replica-set' },
    isEntrance: part === 'router',
    check: (pod) => memoryProblems(pod, 'MongoDB', leastMemory),
    checkAmong: problemsAmong,
    connect: (link) => connect(link, part),
    client: (words) => ['bash', '/keelson/config/shell.sh', ...words],
    archivist: ARCHIVISTS[part],
    shard: part === 'shard' ? shard : undefined,
  };
}

const fromSecret = (name: string, secret: string, key: string, optional?: boolean): EnvVar => ({
  name,
  valueFrom: { secretKeyRef: { name: secret, key, optional } },
});

/** A router learns the members from whichever it reaches, so these two Services do for any that the set may have. */
function configServersOf({ name, members, peers }: Group): string {
  const set = peers.find(({ engine }) => engine === ENGINE['config-server'])?.name;
  const domain = members[0]?.host.split(`.${name}-headless.`)[1];
  return set ? `${set}/${set}.${domain}:${PORT},${set}-headless.${domain}:${PORT}` : '';
}

export const mongodbEngines: readonly Engine[] = (Object.keys(ENGINE) as Part[]).map(engineFor);
