{{/* What the operator may do in each namespace that it manages. */}}
{{- define "keelson.namespacedRules" -}}
- apiGroups: [""]
  resources: [pods, persistentvolumeclaims, services, configmaps, secrets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods/resize]
  verbs: [patch]
- apiGroups: [""]
  resources: [pods/exec]
  verbs: [get, create]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [zookeeper-clusterrole]
  verbs: [bind]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch, create, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings]
  verbs: [get, list, watch, create, patch, delete]
{{- with .Values.addons.grantableRules }}
{{ toYaml . }}
{{- end }}
{{- include "keelson.servedRules" (list "apps.kubeblocks.io" "servicedescriptors") }}
{{- include "keelson.servedRules" (list "zookeeper.stackable.tech" "zookeeperclusters") }}
{{- include "keelson.servedRules" (list "zookeeper.stackable.tech" "zookeeperznodes") }}
{{- include "keelson.servedRules" (list "apps.kubeblocks.io" "clusters" "create") }}
{{- include "keelson.servedRules" (list "apps.kubeblocks.io" "components" "create" "delete") }}
{{- include "keelson.servedRules" (list "parameters.kubeblocks.io" "componentparameters" "create" "delete") }}
{{- include "keelson.servedRules" (list "operations.kubeblocks.io" "opsrequests" "delete") }}
{{- include "keelson.servedRules" (list "dataprotection.kubeblocks.io" "backuppolicies" "create") }}
{{- include "keelson.servedRules" (list "dataprotection.kubeblocks.io" "backupschedules" "create") }}
{{- include "keelson.servedRules" (list "dataprotection.kubeblocks.io" "backups" "create" "delete") }}
{{- include "keelson.servedRules" (list "dataprotection.kubeblocks.io" "restores" "create" "delete") }}
{{- end }}

{{/* What it may do with the kinds that have no namespace. */}}
{{- define "keelson.clusterRules" -}}
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [get]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
    - zookeeperclusters.zookeeper.stackable.tech
    - zookeeperznodes.zookeeper.stackable.tech
    - secretclasses.secrets.stackable.tech
    - authenticationclasses.authentication.stackable.tech
  verbs: [get]
- apiGroups: [secrets.stackable.tech, authentication.stackable.tech]
  resources: [secretclasses, authenticationclasses]
  verbs: [get, list, watch]
{{- include "keelson.servedRules" (list "apps.kubeblocks.io" "clusterdefinitions" "create" "delete") }}
{{- include "keelson.servedRules" (list "apps.kubeblocks.io" "componentdefinitions" "create" "delete") }}
{{- include "keelson.servedRules" (list "apps.kubeblocks.io" "shardingdefinitions" "create" "delete") }}
{{- include "keelson.servedRules" (list "apps.kubeblocks.io" "componentversions" "create" "delete") }}
{{- include "keelson.servedRules" (list "parameters.kubeblocks.io" "parametersdefinitions" "create" "delete") }}
{{- include "keelson.servedRules" (list "operations.kubeblocks.io" "opsdefinitions") }}
{{- include "keelson.servedRules" (list "dataprotection.kubeblocks.io" "backuprepos") }}
{{- end }}

{{/* The rules for a kind that the operator serves. Takes its group, its plural, and any further verbs. */}}
{{- define "keelson.servedRules" }}
{{- $group := index . 0 }}
{{- $plural := index . 1 }}
- apiGroups: [{{ $group }}]
  resources: [{{ $plural }}]
  verbs: [{{ concat (list "get" "list" "watch" "patch") (slice . 2) | join ", " }}]
- apiGroups: [{{ $group }}]
  resources: [{{ $plural }}/status]
  verbs: [patch]
- apiGroups: [{{ $group }}]
  resources: [{{ $plural }}/finalizers]
  verbs: [update]
{{- end }}

{{- define "keelson.templateRules" -}}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
{{- end }}

{{- define "keelson.leaseRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [keelson]
  verbs: [get, update]
{{- end }}

{{/* Gives the operator some rules: in one namespace if one is named, and otherwise everywhere. */}}
{{- define "keelson.grant" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" .name "labels" (include "keelson.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .root.Release.Name }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
