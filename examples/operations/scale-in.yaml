# Removes one server in particular. Without a name, the highest ordinals go.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-scale-in
spec:
  clusterName: zookeeper
  type: HorizontalScaling
  horizontalScaling:
    - componentName: zookeeper
      scaleIn:
        onlineInstancesToOffline: [zookeeper-zookeeper-1]
