apiVersion: v1
kind: ServiceAccount
metadata: {{- include "hami.metadata" (list $ "hami-scheduler") | nindent 2 }}
{{- /* The cluster's own roles follow its version, and cover all that the extender does. */}}
{{- range list "kube-scheduler" "volume-scheduler" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hami-{{ . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:{{ . }}"}
subjects:
  - {kind: ServiceAccount, name: hami-scheduler, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "hami.metadata" (list $ "hami-scheduler") | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [hami-scheduler], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "hami.metadata" (list $ "hami-scheduler") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hami-scheduler}
subjects:
  - {kind: ServiceAccount, name: hami-scheduler, namespace: {{ quote .Release.Namespace }}}
