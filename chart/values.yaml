# The operator's image, built from the Dockerfile. None is published, so there is no default.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# One replica works at a time; the others stand by.
replicas: 1

# Confines the operator, and its permissions, to these namespaces, which must exist. Empty means all.
watchNamespaces: []

addons:
  # Where addons' charts are installed, so that a confined operator may read their templates. They must exist.
  namespaces: []
  # A definition's policyRules are granted only as far as the operator holds them itself. It is given these for no other
  # use: they are what the charts of apecloud/kubeblocks-addons ask for beyond its own needs.
  grantableRules:
    - { apiGroups: [""], resources: [configmaps, pods], verbs: [update] }
    - { apiGroups: [""], resources: [events], verbs: [get] }
    - { apiGroups: [""], resources: [endpoints], verbs: [get, list, watch, create, patch, update, delete] }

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
