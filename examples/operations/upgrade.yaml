# Rolls to a version that `kubectl get cmpv` lists.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-upgrade
spec:
  clusterName: zookeeper
  type: Upgrade
  upgrade:
    components:
      - { componentName: zookeeper, serviceVersion: 3.9.5 }
