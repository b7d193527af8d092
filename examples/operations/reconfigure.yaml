# Sets one parameter and takes another out of zoo.cfg, in one rolling restart.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-reconfigure
spec:
  clusterName: zookeeper
  type: Reconfiguring
  reconfigures:
    - componentName: zookeeper
      parameters:
        - { key: syncLimit, value: '10' }
        - { key: maxClientCnxns }
