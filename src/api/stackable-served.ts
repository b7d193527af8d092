// Stackable's kinds, each with its schema and with how kubectl shows it.
import { authenticationClassSchema, secretClassSchema } from './stackable-classes.ts';
import { AuthenticationClass, SecretClass, ZookeeperCluster, ZookeeperZnode } from './stackable-kinds.ts';
import { zookeeperClusterSchema, zookeeperZnodeSchema } from './stackable.ts';

const condition = (type: string, field: string) => `.status.conditions[?(@.type=="${type}")].${field}`;
const AVAILABLE = condition('Available', 'status');

export const STACKABLE_SERVED = [
  {
    kind: ZookeeperCluster,
    schema: zookeeperClusterSchema,
    shortName: 'zk',
    columns: { VERSION: '.spec.image.productVersion', AVAILABLE, PROBLEM: condition('Degraded', 'message') },
    wideColumns: { MESSAGE: condition('Progressing', 'message') },
  },
  {
    kind: ZookeeperZnode,
    schema: zookeeperZnodeSchema,
    shortName: ['zno', 'znode'],
    columns: { PATH: '.status.znodePath', AVAILABLE, MESSAGE: condition('Available', 'message') },
  },
  { kind: SecretClass, schema: secretClassSchema, columns: {} },
  { kind: AuthenticationClass, schema: authenticationClassSchema, columns: {} },
] as const;
