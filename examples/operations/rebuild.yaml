# Gives a server empty volumes, which it fills from the others.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-rebuild
spec:
  clusterName: zookeeper
  type: RebuildInstance
  rebuildFrom:
    - componentName: zookeeper
      inPlace: true
      instances: [{ name: zookeeper-zookeeper-0 }]
