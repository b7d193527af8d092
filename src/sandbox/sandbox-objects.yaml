# What every sandbox holds from the start.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations:
    storageclass.kubernetes.io/is-default-class: 'true'
provisioner: sandbox.keelson.dev/directory
# With WaitForFirstConsumer the scheduler would look for the volume only once a second.
volumeBindingMode: Immediate
allowVolumeExpansion: true
---
# Manifests are sized for real nodes. Their CPU requests shrink so that they fit; limits and memory stay as written.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: overcommit-cpu
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods] }
      - { apiGroups: [''], apiVersions: [v1], operations: [UPDATE], resources: [pods/resize] }
  # An operator keeps its request, or it would starve among the members of its databases.
  matchConditions:
    - { name: not-an-operator, expression: "!request.namespace.endsWith('-system')" }
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.spec.containers.transformList(i, c, string(c.?resources.?requests.?cpu.orValue('0')) != '0',
            JSONPatch{op: 'replace', path: '/spec/containers/' + string(i) + '/resources/requests/cpu', value: '1m'})
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.spec.?initContainers.orValue([]).transformList(i, c, string(c.?resources.?requests.?cpu.orValue('0')) != '0',
            JSONPatch{op: 'replace', path: '/spec/initContainers/' + string(i) + '/resources/requests/cpu', value: '1m'})
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: overcommit-cpu
spec:
  policyName: overcommit-cpu
