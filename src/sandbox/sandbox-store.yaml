# The sandbox's S3 server, which `keelson sandbox store` starts. Only the sandbox's own network reaches it.
apiVersion: v1
kind: Namespace
metadata:
  name: sandbox-store
---
apiVersion: v1
kind: Secret
metadata:
  name: credential
  namespace: sandbox-store
  annotations: { keelson.dev/shared-with: '*' }
stringData:
  accessKeyId: sandbox
  secretAccessKey: only-for-the-sandbox
---
apiVersion: v1
kind: Service
metadata: { name: s3, namespace: sandbox-store }
spec:
  selector: { app: s3 }
  ports: [{ name: s3, port: 8333 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: s3, namespace: sandbox-store }
spec:
  selector:
    matchLabels: { app: s3 }
  template:
    metadata:
      labels: { app: s3 }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      containers:
        - name: seaweedfs
          image: docker.io/chrislusf/seaweedfs:4.18
          args:
            - server
            - -dir=/data
            - -ip=127.0.0.1
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port.iceberg=0
            - -master.peers=none
            - -master.telemetry=false
            - -master.volumeSizeLimitMB=1024
            - -volume.max=64
          env:
            - name: AWS_ACCESS_KEY_ID
              valueFrom: { secretKeyRef: { name: credential, key: accessKeyId } }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: credential, key: secretAccessKey } }
          readinessProbe:
            tcpSocket: { port: 8333 }
            periodSeconds: 1
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 64Gi } }
