# Brings a stopped Cluster back.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-start
spec:
  clusterName: zookeeper
  type: Start
