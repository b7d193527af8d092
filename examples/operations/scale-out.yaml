# Adds two servers, which join as observers.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-scale-out
spec:
  clusterName: zookeeper
  type: HorizontalScaling
  horizontalScaling:
    - componentName: zookeeper
      scaleOut: { replicaChanges: 2 }
