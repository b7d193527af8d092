# Removes the pods of every component, and keeps the volumes.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-stop
spec:
  clusterName: zookeeper
  type: Stop
