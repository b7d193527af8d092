apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "keelson.labels" . | nindent 4 }}

{{- /*
Helm refuses a release that has an object of another's name. So what releases may each have is named for the release, and
what only one may have is not: the Lease of a namespace, and the right to manage one.
*/}}
{{- $own := print .Release.Name ":" .Release.Namespace }}
{{- include "keelson.grant" (dict "root" . "name" "keelson-lease" "rules" "keelson.leaseRules" "namespace" .Release.Namespace) }}
{{- include "keelson.grant" (dict "root" . "name" (print $own ":definitions") "rules" "keelson.clusterRules") }}
{{- range .Values.watchNamespaces | default (list "") }}
{{- include "keelson.grant" (dict "root" $ "name" "keelson" "rules" "keelson.namespacedRules" "namespace" .) }}
{{- end }}
{{- if .Values.watchNamespaces }}
{{- range .Values.addons.namespaces }}
{{- include "keelson.grant" (dict "root" $ "name" (print $own ":templates") "rules" "keelson.templateRules" "namespace" .) }}
{{- end }}
{{- end }}
