apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "keelson.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  revisionHistoryLimit: 2
  selector:
    matchLabels: {{- include "keelson.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "keelson.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with index $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: operator
          image: {{ required "no image of Keelson is published: build one from the Dockerfile and set `image`" .Values.image | quote }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          args:
            - operator
            - --port={{ .Values.port }}
            - --log-level={{ .Values.logLevel }}
            - {{ print "--cluster-domain=" .Values.clusterDomain | quote }}
            {{- with .Values.watchNamespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            # Otherwise each of Node's helper threads keeps freed memory of its own.
            - { name: MALLOC_ARENA_MAX, value: "1" }
            # For the Jobs of backups and restores, which run this image too.
            - { name: KEELSON_IMAGE, value: {{ .Values.image | quote }} }
            - { name: KEELSON_PULL_POLICY, value: {{ .Values.imagePullPolicy }} }
            - { name: KEELSON_PULL_SECRETS, value: "{{ range .Values.imagePullSecrets }}{{ .name }} {{ end }}" }
          ports:
            - { name: http, containerPort: {{ .Values.port }} }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
