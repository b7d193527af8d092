// What differs between Valkey, Redis and FalkorDB: names, images and versions. They all speak one protocol.

export interface Flavour {
  /** Of its ClusterDefinition, and of its data component, container, port and Service. */
  readonly name: string;
  readonly title: string;
  /** The name of its Sentinel component, container, port and Service. */
  readonly sentinel: string;
  /** What the names of its programs and its config file start with. */
  readonly program: 'valkey' | 'redis';
  readonly image: (version: string) => string;
  readonly versions: readonly string[];
  /** The first major version whose Sentinel is offered, if not all are. */
  readonly sentinelSince?: number;
  /** A shell pattern for the modules that the image's own entrypoint would load. */
  readonly modules?: string;
}

const patches = (minor: string, ...numbers: number[]): string[] => numbers.map((patch) => `${minor}.${patch}`);

export const valkey: Flavour = {
  name: 'valkey',
  title: 'Valkey',
  sentinel: 'valkey-sentinel',
  program: 'valkey',
  image: (version) => `docker.io/valkey/valkey:${version}`,
  versions: [...patches('8.0', 0, 1, 9), ...patches('8.1', 0, 3, 8), ...patches('9.0', 0, 4), '9.1.0'],
};

const redis: Flavour = {
  name: 'redis',
  title: 'Redis',
  sentinel: 'redis-sentinel',
  program: 'redis',
  image: (version) => `docker.io/library/redis:${version}`,
  versions: [
    ...patches('6.2', 14, 17, 18, 19, 22),
    '7.0.6',
    ...patches('7.2', 4, 7, 10, 11, 12, 14),
    ...patches('7.4', 2, 5, 6, 7, 9),
    ...patches('8.0', 1, 3, 4, 5),
    ...patches('8.2', 1, 2, 3, 6),
    ...patches('8.4', 0, 3),
    '8.6.3',
  ],
  // An older Sentinel publishes the password that it is given for a primary, to its log and to every subscriber.
  sentinelSince: 7,
  modules: '/usr/local/lib/redis/modules/*.so',
};

const falkordb: Flavour = {
  name: 'falkordb',
  title: 'FalkorDB',
  sentinel: 'falkordb-sent',
  program: 'redis',
  image: (version) => `docker.io/falkordb/falkordb-server:v${version}`,
  versions: ['4.12.5', '4.14.12'],
  modules: '/var/lib/falkordb/bin/falkordb.so',
};

export const FLAVOURS: readonly Flavour[] = [valkey, redis, falkordb];

export const PORT = { server: 6379, sentinel: 26379, metrics: 9121 } as const;

export const majorOf = (version: string): number => Number.parseInt(version);
export const majorsOf = ({ versions }: Flavour): number[] => [...new Set(versions.map(majorOf))];
