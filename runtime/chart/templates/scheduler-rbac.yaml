{{- $issuesCertificates := eq (include "hami.certificateSource" .) "self" }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "hami.metadata" (list $ "hami-scheduler") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hami-scheduler
rules:
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  {{- if $issuesCertificates }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [hami-webhook]
    verbs: [get, patch]
  {{- end }}
{{- /* The cluster's own roles follow its version, and cover the rest of what the extender does. */}}
{{- range list "system:kube-scheduler" "system:volume-scheduler" "hami-scheduler" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ replace "system:" "hami-" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote . }}}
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
  - {apiGroups: [""], resources: [secrets], resourceNames: [hami-scheduler-tls], verbs: [get{{ if $issuesCertificates }}, patch{{ end }}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "hami.metadata" (list $ "hami-scheduler") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hami-scheduler}
subjects:
  - {kind: ServiceAccount, name: hami-scheduler, namespace: {{ quote .Release.Namespace }}}
