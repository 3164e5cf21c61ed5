{{/* What the webhook's entries share. */}}
{{- define "hami.webhookEntry" -}}
admissionReviewVersions: [v1]
sideEffects: None
reinvocationPolicy: {{ .Values.scheduler.admissionWebhook.reinvocationPolicy }}
timeoutSeconds: 10
clientConfig:
  service: {name: hami-webhook, namespace: {{ quote .Release.Namespace }}, path: /webhook}
rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers]}
{{- $selector := .Values.scheduler.admissionWebhook.namespaceSelector | default dict }}
namespaceSelector:
  {{- with $selector.matchLabels }}
  matchLabels: {{ include "hami.textMap" . }}
  {{- end }}
  matchExpressions:
    - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
    {{- with .Values.scheduler.admissionWebhook.whitelistNamespaces }}
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson . }}}
    {{- end }}
    {{- range $selector.matchExpressions }}
    - {{ toJson . }}
    {{- end }}
{{- end }}

{{- define "hami.asksForGpus" -}}
[object.spec.containers, object.spec.?initContainers.orValue([])].exists(group, group.exists(container,
container.?resources.?limits.orValue({}).exists(name,
name == '{{ .Values.resourceName }}' || name in {{ include "hami.sliceResources" . }}
{{- if eq .Values.devicePlugin.migStrategy "mixed" }} || name.startsWith('nvidia.com/mig-'){{ end }})))
{{- end }}

{{/* Node agents such as dcgm-exporter need every card, and are known by their host paths. */}}
{{- define "hami.isNodeAgent" -}}
object.spec.?volumes.orValue([]).exists(volume, has(volume.hostPath))
{{- end }}
