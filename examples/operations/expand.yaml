# Grows each server's data volume. The StorageClass has to allow it.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-expand
spec:
  clusterName: zookeeper
  type: VolumeExpansion
  volumeExpansion:
    - componentName: zookeeper
      volumeClaimTemplates:
        - { name: data, storage: 4Gi }
