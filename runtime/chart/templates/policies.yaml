# Policies rather than webhooks: they cannot be down, so they never block a deletion.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hami-grants
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods, pods/status, pods/binding, bindings]
  variables:
    - name: after
      expression: object.metadata.?annotations[?'hami.io/vgpu-grant'].orValue('')
    - name: before
      expression: "oldObject == null ? '' : oldObject.metadata.?annotations[?'hami.io/vgpu-grant'].orValue('')"
  validations:
    - expression: >-
        variables.after == variables.before
        || request.userInfo.username == '{{ include "hami.account" (list $ "hami-scheduler") }}'
      message: only the GPU scheduler writes the annotation hami.io/vgpu-grant; leave it as it is
      reason: Forbidden
    # For a pod that HAMi started, this annotation is the only record of its slices.
    - expression: >-
        oldObject == null || !has(oldObject.spec.nodeName)
        || object.metadata.?annotations[?'hami.io/vgpu-devices-allocated'].orValue('')
        == oldObject.metadata.?annotations[?'hami.io/vgpu-devices-allocated'].orValue('')
      message: the annotation hami.io/vgpu-devices-allocated cannot change once a pod is on a node
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hami-own-node
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, pods/status]}
  matchConditions:
    - name: by-the-agent
      expression: request.userInfo.username == '{{ include "hami.account" (list $ "hami-device-plugin") }}'
  validations:
    - expression: >-
        (request.resource.resource == 'nodes' ? object.metadata.name : object.spec.?nodeName.orValue(''))
        in request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
      message: the GPU agent may change only its own node and that node's pods
      reason: Forbidden
{{- range list "hami-grants" "hami-own-node" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ . }}
spec:
  policyName: {{ . }}
  validationActions: [Deny]
{{- end }}
