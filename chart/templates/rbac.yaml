apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "keelson.labels" . | nindent 4 }}

{{- $name := .Release.Name }}
{{- include "keelson.grant" (dict "root" . "name" (print $name "-lease") "rules" "keelson.leaseRules" "namespace" .Release.Namespace) }}
{{- include "keelson.grant" (dict "root" . "name" (print $name "-definitions") "rules" "keelson.clusterRules") }}
{{- range .Values.watchNamespaces | default (list "") }}
{{- include "keelson.grant" (dict "root" $ "name" $name "rules" "keelson.namespacedRules" "namespace" .) }}
{{- end }}
{{- if .Values.watchNamespaces }}
{{- range .Values.addons.namespaces }}
{{- include "keelson.grant" (dict "root" $ "name" (print $name "-templates") "rules" "keelson.templateRules" "namespace" .) }}
{{- end }}
{{- end }}
