apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: books
spec:
  terminationPolicy: Delete
  componentSpecs:
    - name: shelf
      componentDef: shelf
      replicas: 2
      volumeClaimTemplates:
        - name: data
          spec: { resources: { requests: { storage: 1Gi } } }
