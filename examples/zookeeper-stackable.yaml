# Three servers in Stackable's terms, and a node of its own for one application. See docs/stackable.md.
apiVersion: zookeeper.stackable.tech/v1alpha1
kind: ZookeeperCluster
metadata:
  name: simple-zk
spec:
  image:
    productVersion: 3.9.5
  servers:
    config:
      resources:
        memory: { limit: 512Mi }
    configOverrides:
      zoo.cfg:
        maxClientCnxns: '200'
    roleGroups:
      default:
        replicas: 3
---
apiVersion: zookeeper.stackable.tech/v1alpha1
kind: ZookeeperZnode
metadata:
  name: my-app
spec:
  clusterRef:
    name: simple-zk
