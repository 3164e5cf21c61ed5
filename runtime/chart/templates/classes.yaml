apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: hami-smoke
description: The smoke Job never displaces a workload.
value: 0
preemptionPolicy: Never
{{- if .Values.devicePlugin.createRuntimeClass }}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: {{ .Values.devicePlugin.runtimeClassName | default "nvidia" }}
handler: nvidia
{{- end }}
