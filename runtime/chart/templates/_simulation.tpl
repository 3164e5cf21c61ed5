{{/* A loaded driver never changes under its containers, so other cards or another build get another root. */}}
{{- define "hami.simulatedRoot" -}}
{{- $inputs := pick .Values.mockDevicePlugin "cards" "nodeCards" "numaNodes" "nvlink" "image" -}}
/run/hami/simulator/{{ toJson $inputs | sha256sum | trunc 12 }}
{{- end }}

{{/* devicePlugin as JSON, with what simulated GPUs decide. */}}
{{- define "hami.agentValues" -}}
{{- $plugin := deepCopy .Values.devicePlugin }}
{{- /* HAMi's own values file leaves these null. */}}
{{- $_ := set $plugin "nvidiaDriverRoot" ($plugin.nvidiaDriverRoot | default "/") }}
{{- $_ := set $plugin "nvidiaHookPath" ($plugin.nvidiaHookPath | default "/usr/bin/nvidia-ctk") }}
{{- if .Values.mockDevicePlugin.enabled }}
{{- range $key, $needed := dict "nvidiaDriverRoot" "/" "runtimeClassName" "" "deviceListStrategy" "envvar" }}
{{- if ne (get $plugin $key | default $needed) $needed }}
{{- fail (printf "devicePlugin.%s is %v, which simulated GPUs (mockDevicePlugin.enabled) cannot use; leave it out" $key (get $plugin $key)) }}
{{- end }}
{{- end }}
{{- $_ := set $plugin "nvidiaDriverRoot" (include "hami.simulatedRoot" .) }}
{{- $_ := set $plugin "nvidiaNodeSelector" (.Values.mockDevicePlugin.nodeSelector | default (dict "kubernetes.io/os" "linux")) }}
{{- end }}
{{- toJson $plugin }}
{{- end }}
