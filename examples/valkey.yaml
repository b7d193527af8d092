# A Valkey primary with two replicas, watched by three Sentinels. See docs/redis.md.
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: valkey
spec:
  terminationPolicy: Delete
  clusterDef: valkey
  topology: replication
  componentSpecs:
    - name: valkey
      serviceVersion: 9.1.0
      replicas: 3
      resources:
        requests: { cpu: 100m, memory: 256Mi }
        limits: { memory: 256Mi }
      persistentVolumeClaimRetentionPolicy:
        whenDeleted: Retain
      volumeClaimTemplates:
        - name: data
          spec:
            resources:
              requests: { storage: 2Gi }
    - name: valkey-sentinel
      serviceVersion: 9.1.0
      replicas: 3
      resources:
        requests: { cpu: 20m, memory: 64Mi }
        limits: { memory: 64Mi }
      volumeClaimTemplates:
        - name: data
          spec:
            resources:
              requests: { storage: 1Gi }
