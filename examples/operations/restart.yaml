# Replaces the servers one at a time, the leader last.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-restart
spec:
  clusterName: zookeeper
  type: Restart
  restart:
    - componentName: zookeeper
