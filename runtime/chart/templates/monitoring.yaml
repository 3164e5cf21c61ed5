apiVersion: v1
kind: Service
metadata: {{- include "hami.metadata" (list $ "hami-device-plugin" "hami-device-plugin-monitor") | nindent 2 }}
spec:
  type: {{ .Values.devicePlugin.service.type }}
  selector: {{- include "hami.labels" (list $ "hami-device-plugin") | nindent 4 }}
  ports:
    - name: monitorport
      port: 31992
      targetPort: monitorport
      {{- if eq .Values.devicePlugin.service.type "NodePort" }}
      nodePort: 31992
      {{- end }}
{{- if .Values.prometheus.enabled }}
{{- range $component, $port := dict "hami-scheduler" "monitor" "hami-device-plugin" "monitorport" }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "hami.metadata" (list $ $component (print $component "-metrics-monitor")) | nindent 2 }}
    {{- with $.Values.prometheus.labels }}{{ toYaml . | nindent 4 }}{{ end }}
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
metadata: {{- include "hami.metadata" (list $ "hami-monitoring" "hami-alerts") | nindent 2 }}
    {{- with .Values.prometheus.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "hami.metadata" (list $ "hami-monitoring" "hami-dashboard") | nindent 2 }}
    # Grafana's sidecar looks for this.
    grafana_dashboard: "1"
data:
  hami-gpu.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
