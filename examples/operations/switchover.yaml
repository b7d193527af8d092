# Moves leadership. `kubectl get pods -L kubeblocks.io/role` shows who has it now.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-switchover
spec:
  clusterName: zookeeper
  type: Switchover
  switchover:
    - componentName: zookeeper
      instanceName: zookeeper-zookeeper-2
      candidateName: zookeeper-zookeeper-0
