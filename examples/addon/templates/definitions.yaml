apiVersion: apps.kubeblocks.io/v1
kind: ComponentDefinition
metadata:
  name: {{ .Values.name }}
spec:
  serviceKind: redis
  podManagementPolicy: Parallel
  roles:
    - { name: primary, updatePriority: 2, isExclusive: true }
    - { name: replica, updatePriority: 1 }
  services:
    - name: default
      roleSelector: primary
      spec: { ports: [{ name: server, port: 6379 }] }
  systemAccounts:
    - { name: default, initAccount: true, passwordConfig: { length: 24 } }
    - name: reader
      statement: { create: reset on ~* +@read, update: resetpass }
  vars:
    - name: MEMBERS
      valueFrom: { componentVarRef: { podFQDNs: Required } }
    - name: PRIMARY
      valueFrom: { serviceVarRef: { name: default, host: Required } }
    # valkey-cli reads its password from this variable.
    - name: REDISCLI_AUTH
      valueFrom: { credentialVarRef: { name: default, password: Required } }
  scripts:
    - { name: scripts, template: {{ .Values.name }}-scripts, namespace: {{ .Release.Namespace }}, volumeName: scripts, defaultMode: 0555 }
  configs:
    - name: config
      template: {{ .Values.name }}-config
      namespace: {{ .Release.Namespace }}
      volumeName: config
      externalManaged: true
      reconfigure:
        exec: { command: [sh, -c, 'valkey-cli -e config set "$1" "$2"', --] }
  lifecycleActions:
    roleProbe:
      periodSeconds: 2
      timeoutSeconds: 5
      exec: { command: [/scripts/role.sh] }
    # Keelson records that this has succeeded, so the group is founded once.
    postProvision:
      targetPodSelector: Ordinal
      matchingKey: "0"
      preCondition: RuntimeReady
      exec: { command: [sh, -c, valkey-cli -e replicaof no one && valkey-cli -e config rewrite] }
    accountProvision:
      targetPodSelector: All
      exec: { command: [/scripts/account.sh] }
    switchover:
      exec: { command: [/scripts/switchover.sh] }
    memberJoin:
      targetPodSelector: Role
      matchingKey: primary
      exec: { command: [/scripts/join.sh] }
    # Keelson switches over first. Should that fail, this keeps the primary and its data.
    memberLeave:
      targetPodSelector: Role
      matchingKey: primary
      exec: { command: [sh, -c, '[ "$KB_LEAVE_MEMBER_POD_NAME" != "$(hostname)" ]'] }
  runtime:
    securityContext:
      runAsNonRoot: true
      runAsUser: 999
      fsGroup: 999
      seccompProfile: { type: RuntimeDefault }
    containers:
      - name: server
        command: [/scripts/start.sh]
        ports: [{ name: server, containerPort: 6379 }]
        readinessProbe: { tcpSocket: { port: server }, periodSeconds: 1 }
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
        volumeMounts:
          - { name: data, mountPath: /data }
          - { name: config, mountPath: /config }
          - { name: scripts, mountPath: /scripts }
---
apiVersion: apps.kubeblocks.io/v1
kind: ComponentVersion
metadata:
  name: {{ .Values.name }}
spec:
  compatibilityRules:
    - compDefs: [^{{ .Values.name }}$]
      releases: {{ toJson .Values.versions }}
  releases:
    {{- range .Values.versions }}
    - { name: {{ quote . }}, serviceVersion: {{ quote . }}, images: { server: "{{ $.Values.repository }}:{{ . }}" } }
    {{- end }}
