apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.name }}-scripts
data: {{- (.Files.Glob "scripts/*").AsConfig | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.name }}-config
data:
  server.conf: |
    appendonly yes
    maxclients 10000
    repl-diskless-sync-delay 0
---
apiVersion: parameters.kubeblocks.io/v1alpha1
kind: ParametersDefinition
metadata:
  name: {{ .Values.name }}
spec:
  componentDef: ^{{ .Values.name }}$
  templateName: config
  fileName: server.conf
  fileFormatConfig: { format: redis }
  dynamicParameters: [maxclients]
