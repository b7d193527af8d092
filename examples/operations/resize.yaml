# CPU changes in place. Memory would take a rolling restart, as the JVM sizes its heap at start.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-resize
spec:
  clusterName: zookeeper
  type: VerticalScaling
  verticalScaling:
    - componentName: zookeeper
      requests: { cpu: 500m }
