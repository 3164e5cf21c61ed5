apiVersion: v1
kind: ServiceAccount
metadata: {{- include "hami.metadata" (list $ "hami-device-plugin") | nindent 2 }}
---
# The hami-own-node policy narrows the writes to the agent's own node.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hami-device-plugin
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hami-device-plugin
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hami-device-plugin}
subjects:
  - {kind: ServiceAccount, name: hami-device-plugin, namespace: {{ quote .Release.Namespace }}}
