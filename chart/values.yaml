# The operator's image, built from the Dockerfile. None is published, so there is no default.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# One replica works at a time; the others stand by.
replicas: 1

# Confines the operator, and its permissions, to these namespaces, which must exist. Empty means all.
watchNamespaces: []

clusterDomain: cluster.local
logLevel: info

# Serves /healthz, /readyz and /metrics.
port: 8080

resources:
  requests: { cpu: 100m, memory: 128Mi }
  limits: { memory: 1Gi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
