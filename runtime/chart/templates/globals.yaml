{{- /* The schema must let a parent chart's globals pass. Without a parent, any other is a slip. */}}
{{- $known := list "imagePullSecrets" "labels" "annotations" "imageRegistry" "imageTag" "gpuHookPath" "managedNodeSelectorEnable" "managedNodeSelector" }}
{{- $unknown := list }}
{{- range $key, $_ := .Values.global }}
{{- if not (has $key $known) }}{{ $unknown = append $unknown (print "global." $key) }}{{ end }}
{{- end }}
{{- if and .Chart.IsRoot $unknown }}
{{- fail (printf "remove %s, which this chart does not have" (join ", " $unknown)) }}
{{- end }}
