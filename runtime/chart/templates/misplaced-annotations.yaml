# The webhook sees only pods, and an annotation on a Deployment never reaches them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hami-misplaced-annotations
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - apiGroups: [apps, batch]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [deployments, statefulsets, daemonsets, jobs]
  variables:
    - name: misplaced
      expression: >-
        object.metadata.?annotations.orValue({}).filter(key,
        key.matches('^(nvidia.com/((no)?use-gpu|numa-bind|vgpu-mode|gpumem|gpucores)|hami.io/.*(policy|weights)$)')
        && !(key in object.spec.template.?metadata.?annotations.orValue({})))
  validations:
    - expression: size(variables.misplaced) == 0
      messageExpression: "'annotation ' + variables.misplaced[0] + ' does nothing here; it belongs in spec.template'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hami-misplaced-annotations
spec:
  policyName: hami-misplaced-annotations
  validationActions: [Warn]
