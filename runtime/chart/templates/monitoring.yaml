{{- $service := .Values.devicePlugin.service }}
apiVersion: v1
kind: Service
metadata: {{- include "hami.metadata" (list $ "hami-device-plugin" "hami-device-plugin-monitor" $service) | nindent 2 }}
spec:
  selector: {{- include "hami.labels" (list $ "hami-device-plugin") | nindent 4 }}
  {{- include "hami.metricsPort" (list $service.type "monitorport" $service.httpPort) | nindent 2 }}
{{- if .Values.prometheus.enabled }}
{{- range $component, $port := dict "hami-scheduler" "monitor" "hami-device-plugin" "monitorport" }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "hami.metadata" (list $ $component (print $component "-metrics-monitor") $.Values.prometheus) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "hami.labels" (list $ $component) | nindent 6 }}
  endpoints:
    - port: {{ $port }}
      interval: 15s
      # Or namespace, pod and container would name the exporter instead of the tenant.
      honorLabels: true
      {{- if eq $component "hami-device-plugin" }}
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
      {{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "hami.metadata" (list $ "hami-monitoring" "hami-alerts" .Values.prometheus) | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
{{- $forGrafana := dict "labels" (dict "grafana_dashboard" "1") }}
metadata: {{- include "hami.metadata" (list $ "hami-monitoring" "hami-dashboard" $forGrafana) | nindent 2 }}
data:
  hami-gpu.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
