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

{{/* Leaves the webhook's certificate in .Values.tls: the installed one, or a new one that every template shares. */}}
{{- define "hami.loadCertificate" -}}
{{- if not .Values.tls }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace "hami-scheduler-tls").data }}
{{- if not $data }}
{{- $host := printf "hami-scheduler.%s.svc" .Release.Namespace }}
{{- $authority := genCA "hami-webhook" 3650 }}
{{- $served := genSignedCert "hami-scheduler" nil (list $host) 3650 $authority }}
{{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $served.Cert) "tls.key" (b64enc $served.Key) }}
{{- end }}
{{- $_ := set .Values "tls" $data }}
{{- end }}
{{- end }}
