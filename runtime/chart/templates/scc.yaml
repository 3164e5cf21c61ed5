{{- if .Values.platform.openshift }}
{{- $scc := .Values.openshift.securityContextConstraints }}
{{- if $scc.create }}
{{ .Files.Get "files/scc.yaml" | fromYaml | toYaml }}
metadata:
  name: {{ quote $scc.name }}
---
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "hami.metadata" (list $ "hami-device-plugin" "hami-device-plugin-scc") | nindent 2 }}
rules:
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [{{ quote $scc.name }}]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "hami.metadata" (list $ "hami-device-plugin" "hami-device-plugin-scc") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hami-device-plugin-scc}
subjects:
  - {kind: ServiceAccount, name: hami-device-plugin, namespace: {{ quote .Release.Namespace }}}
{{- end }}
