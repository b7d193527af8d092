# A sharded MongoDB cluster. Clients connect to the routers, and the password of `root` is in the Secret
# sharded-config-server-account-root.
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: sharded
spec:
  clusterDef: mongodb
  topology: sharding
  terminationPolicy: Delete
  componentSpecs:
    - name: mongos
      serviceVersion: 8.0.17
      replicas: 2
      resources:
        limits: { memory: 512Mi }
    - name: config-server
      serviceVersion: 8.0.17
      replicas: 3
      resources:
        limits: { memory: 1Gi }
      volumeClaimTemplates:
        - name: data
          spec:
            resources:
              requests: { storage: 10Gi }
  shardings:
    - name: shard
      shards: 2
      template:
        serviceVersion: 8.0.17
        replicas: 3
        resources:
          limits: { memory: 1Gi }
        volumeClaimTemplates:
          - name: data
            spec:
              resources:
                requests: { storage: 20Gi }
