# Three Valkey shards, each a primary and a replica. Change `shards` to spread or gather the data; see docs/sharding.md.
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: valkey-cluster
spec:
  terminationPolicy: Delete
  shardings:
    - name: shard
      shardingDef: valkey-cluster
      shards: 3
      template:
        name: valkey
        serviceVersion: 9.1.0
        replicas: 2
        resources:
          requests: { cpu: 50m, memory: 256Mi }
          limits: { memory: 256Mi }
        persistentVolumeClaimRetentionPolicy:
          whenDeleted: Retain
        volumeClaimTemplates:
          - name: data
            spec:
              resources:
                requests: { storage: 1Gi }
