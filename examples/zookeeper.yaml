# Three ZooKeeper servers. Raise `replicas` to add observers; see docs/zookeeper.md for more voters.
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: zookeeper
spec:
  terminationPolicy: Delete
  componentSpecs:
    - name: zookeeper
      componentDef: zookeeper
      serviceVersion: 3.9.5
      replicas: 3
      resources:
        requests: { cpu: 250m, memory: 512Mi }
        limits: { memory: 512Mi }
      persistentVolumeClaimRetentionPolicy:
        whenDeleted: Retain
      volumeClaimTemplates:
        - name: data
          spec:
            resources:
              requests: { storage: 2Gi }
