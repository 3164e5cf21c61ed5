{{/* HAMi's selector labels. Takes (list $ component). */}}
{{- define "hami.labels" -}}
app.kubernetes.io/name: hami
app.kubernetes.io/instance: {{ quote (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* The selector labels over the user's. Takes (list $ component labels). */}}
{{- define "hami.allLabels" -}}
{{- $own := include "hami.labels" (slice . 0 2) | fromYaml }}
{{- include "hami.textMap" (merge $own (last . | default dict) ((first .).Values.global.labels | default dict)) }}
{{- end }}

{{/*
The metadata of a namespaced object. Takes (list $ component), (list $ component name) or
(list $ component name extras), where extras may have labels and annotations.
*/}}
{{- define "hami.metadata" -}}
{{- $root := first . }}
{{- $extras := ternary (last .) dict (eq (len .) 4) -}}
name: {{ index . (min 2 (sub (len .) 1)) }}
namespace: {{ quote $root.Release.Namespace }}
labels: {{ include "hami.allLabels" (list $root (index . 1) $extras.labels) }}
{{- with merge dict ($extras.annotations | default dict) ($root.Values.global.annotations | default dict) }}
annotations: {{ include "hami.textMap" . }}
{{- end }}
{{- end }}

{{/* A pod's metadata, which changes with its configuration. Takes (list $ component annotations configuration). */}}
{{- define "hami.podMetadata" -}}
labels: {{ include "hami.allLabels" (list (first .) (index . 1) dict) }}
annotations: {{ include "hami.textMap" (merge (dict "checksum/config" (last . | sha256sum)) (index . 2 | default dict)) }}
{{- end }}

{{/* The type and the port of a Service for metrics. Takes (list type name port). */}}
{{- define "hami.metricsPort" -}}
type: {{ first . }}
ports:
  - name: {{ index . 1 }}
    port: {{ last . }}
    targetPort: {{ index . 1 }}
    {{- if eq (first .) "NodePort" }}
    nodePort: {{ last . }}
    {{- end }}
{{- end }}

{{- define "hami.image" -}}
{{- $repository := required "set the repository and tag of scheduler.extender.image and devicePlugin.image" .repository -}}
image: {{ printf "%s:%s" (list .registry $repository | compact | join "/") (.tag | default "latest") | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}

{{/* Takes (list $ image...). A Secret is its name, or an object with one. */}}
{{- define "hami.pullSecrets" -}}
{{- $given := (first .).Values.global.imagePullSecrets | default list }}
{{- range rest . }}{{ $given = concat $given (.pullSecrets | default list) }}{{ end }}
{{- $secrets := list }}
{{- range $given }}{{ $secrets = append $secrets (ternary (dict "name" .) . (kindIs "string" .)) }}{{ end -}}
imagePullSecrets: {{ uniq $secrets | toJson }}
{{- end }}

{{/* As JSON, without the keys that are null. */}}
{{- define "hami.textMap" -}}
{{- $kept := dict }}
{{- range $key, $value := . }}
{{- if kindIs "string" $value }}{{ $_ := set $kept $key $value }}{{ end }}
{{- end }}
{{- toJson $kept }}
{{- end }}

{{- define "hami.account" -}}
system:serviceaccount:{{ (first .).Release.Namespace }}:{{ last . }}
{{- end }}

{{/* The argument from which the scheduler and the agent both learn how to read a pod. */}}
{{- define "hami.vocabulary" -}}
{{- $values := pick .Values "resourceName" "resourceMem" "resourceMemPercentage" "resourceCores" "resourcePriority" }}
{{- $defaults := pick .Values.devices.nvidia "defaultGPUNum" "defaultMemory" "defaultCores" "memoryFactor" }}
{{- print "--vocabulary=" (set $values "devices" (dict "nvidia" $defaults) | toJson) | quote }}
{{- end }}

{{/* The resources that no node advertises. */}}
{{- define "hami.sliceResources" -}}
{{- with .Values }}{{ list .resourceMem .resourceMemPercentage .resourceCores .resourcePriority | toJson }}{{ end }}
{{- end }}

{{- define "hami.certificateSource" -}}
{{- if .Values.scheduler.certManager.enabled }}cert-manager{{ else if .Values.platform.openshift }}openshift{{ else }}self{{ end }}
{{- end }}
