{{/* HAMi's selector labels. Takes (list $ component). */}}
{{- define "hami.labels" -}}
app.kubernetes.io/name: hami
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* The metadata of a namespaced object. Takes (list $ component), or (list $ component name). */}}
{{- define "hami.metadata" -}}
name: {{ last . }}
namespace: {{ (first .).Release.Namespace }}
labels: {{- include "hami.labels" (slice . 0 2) | nindent 2 }}
{{- end }}

{{- define "hami.image" -}}
{{- $repository := required "set the repository and tag of scheduler.extender.image and devicePlugin.image" .repository -}}
image: {{ printf "%s:%s" (list .registry $repository | compact | join "/") (.tag | default "latest") | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}

{{- define "hami.pullSecrets" -}}
imagePullSecrets:
  {{- range .Values.global.imagePullSecrets }}
  - name: {{ quote . }}
  {{- else }} []
  {{- end }}
{{- end }}

{{- define "hami.selector" -}}
{{- $selector := dict }}
{{- range $key, $value := . }}
{{- if kindIs "string" $value }}{{ $_ := set $selector $key $value }}{{ end }}
{{- end }}
{{- toJson $selector }}
{{- end }}

{{- define "hami.account" -}}
system:serviceaccount:{{ (first .).Release.Namespace }}:{{ last . }}
{{- end }}

{{/* The argument from which the scheduler and the agent both learn how to read a pod. */}}
{{- define "hami.vocabulary" -}}
{{- $values := pick .Values "resourceName" "resourceMem" "resourceMemPercentage" "resourceCores" "resourcePriority" }}
{{- $defaults := omit .Values.devices.nvidia "gpuCorePolicy" }}
{{- print "--vocabulary=" (set $values "devices" (dict "nvidia" $defaults) | toJson) | quote }}
{{- end }}

{{/* The resources that no node advertises. */}}
{{- define "hami.sliceResources" -}}
{{- with .Values }}{{ list .resourceMem .resourceMemPercentage .resourceCores .resourcePriority | toJson }}{{ end }}
{{- end }}

{{- define "hami.certificateSource" -}}
{{- if .Values.scheduler.certManager.enabled }}cert-manager{{ else if .Values.platform.openshift }}openshift{{ else }}self{{ end }}
{{- end }}
