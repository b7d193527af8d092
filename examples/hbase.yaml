# HBase with a ZooKeeper of its own. Point hbase.rootdir at a directory in your HDFS that no other HBase uses.
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: hbase
spec:
  terminationPolicy: Delete
  clusterDef: hbase
  componentSpecs:
    - name: regionserver
      replicas: 3
      resources: &resources
        requests: { cpu: 250m, memory: 2Gi }
        limits: { memory: 2Gi }
      configs: &configs
        - name: hbase-config
          variables:
            hbase.rootdir: hdfs://namenode:8020/hbase
    - name: master
      replicas: 2
      resources: *resources
      configs: *configs
    - name: zookeeper
      replicas: 3
      resources:
        requests: { cpu: 250m, memory: 512Mi }
        limits: { memory: 512Mi }
      volumeClaimTemplates:
        - name: data
          spec:
            resources:
              requests: { storage: 2Gi }
