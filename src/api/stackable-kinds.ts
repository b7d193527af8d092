// Stackable's kinds that Keelson serves. Like kinds.ts, it loads no schema.
import { defineKind } from './core.ts';
import type * as classes from './stackable-classes.ts';
import type * as stackable from './stackable.ts';

export type ZookeeperCluster = stackable.ZookeeperCluster;
export type ZookeeperZnode = stackable.ZookeeperZnode;
export type SecretClass = classes.SecretClass;
export type AuthenticationClass = classes.AuthenticationClass;

const ZOOKEEPER = 'zookeeper.stackable.tech/v1alpha1';

export const ZookeeperCluster = defineKind<ZookeeperCluster>(ZOOKEEPER, 'ZookeeperCluster', 'zookeeperclusters');
export const ZookeeperZnode = defineKind<ZookeeperZnode>(ZOOKEEPER, 'ZookeeperZnode', 'zookeeperznodes');
export const SecretClass = defineKind<SecretClass>(
  'secrets.stackable.tech/v1alpha1',
  'SecretClass',
  'secretclasses',
  false,
);
export const AuthenticationClass = defineKind<AuthenticationClass>(
  'authentication.stackable.tech/v1alpha1',
  'AuthenticationClass',
  'authenticationclasses',
  false,
);
