# A MongoDB replica set of three. The password of `root` is in the Secret mongo-mongodb-account-root.
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: mongo
spec:
  clusterDef: mongodb
  topology: replicaset
  terminationPolicy: Delete
  componentSpecs:
    - name: mongodb
      serviceVersion: 8.0.17
      replicas: 3
      resources:
        requests: { cpu: 250m, memory: 1Gi }
        limits: { memory: 1Gi }
      volumeClaimTemplates:
        - name: data
          spec:
            resources:
              requests: { storage: 20Gi }
