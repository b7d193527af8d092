# Adds the Service zookeeper-zookeeper-outside.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: zookeeper-expose
spec:
  clusterName: zookeeper
  type: Expose
  expose:
    - componentName: zookeeper
      switch: Enable
      services:
        - name: outside
          serviceType: NodePort
          ports: [{ name: client, port: 2181 }]
