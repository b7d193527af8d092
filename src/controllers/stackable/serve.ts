// Decides whether Keelson serves Stackable's kinds in this Kubernetes cluster, and if so, sets their caches up.
import { defineKind } from '../../api/core.ts';
import type { Kind } from '../../api/kind.ts';
import { LABEL } from '../../api/labels.ts';
import { AuthenticationClass, SecretClass, ZookeeperCluster, ZookeeperZnode } from '../../api/stackable-kinds.ts';
import { isApiError } from '../../kube/errors.ts';
import type { Logger } from '../../kube/log.ts';
import type { ControllerFactory } from '../controller.ts';
import type { Store } from '../store.ts';
import { zookeeperController } from './controller.ts';
import { clustersOf, znodeController } from './znode-controller.ts';

const Crd = defineKind('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'customresourcedefinitions', false);

/** It acts only on kinds whose CRDs are its own, so it can run beside Stackable's operator. The classes it only reads. */
export async function stackableControllers(store: Store, log: Logger): Promise<ControllerFactory[]> {
  const crdOf = ({ plural, apiVersion }: Kind) =>
    store.client.get(Crd, { name: `${plural}.${apiVersion.split('/')[0]}` }).catch((error: unknown) => {
      if (!isApiError(error, 403)) throw error;
    });
  const classes: Kind[] = [SecretClass, AuthenticationClass];
  const [own, classCrds] = await Promise.all([
    Promise.all([ZookeeperCluster, ZookeeperZnode].map(crdOf)),
    Promise.all(classes.map(crdOf)),
  ]);
  if (!own.every((crd) => crd?.metadata.labels?.[LABEL.managedBy] === 'keelson')) {
    log.info("Stackable's kinds are not served, as their CRDs are absent or another operator's");
    return [];
  }
  const classKinds = classes.filter((_, index) => classCrds[index]);
  for (const kind of [ZookeeperCluster, ...classKinds]) store.watch(kind);
  store.watch(ZookeeperZnode, { indexes: { cluster: clustersOf } });
  return [zookeeperController(classKinds), znodeController];
}
