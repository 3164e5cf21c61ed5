{{- define "hami.kubeSchedulerConfig" -}}
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {qps: 500, burst: 1000}
leaderElection:
  leaderElect: true
  retryPeriod: 1s
  resourceName: hami-scheduler
  resourceNamespace: {{ .Release.Namespace }}
# Sampling happens before the extender is asked, and could drop the only node with room.
percentageOfNodesToScore: 100
profiles:
  - schedulerName: {{ .Values.schedulerName }}
    pluginConfig:
      # It goes on counting {{ .Values.resourceName }}: slots on our nodes, whole cards on another plugin's.
      - name: NodeResourcesFit
        args: {ignoredResources: {{ include "hami.sliceResources" . }}}
extenders:
  - urlPrefix: http://127.0.0.1:9080
    filterVerb: filter
    prioritizeVerb: prioritize
    preemptVerb: preempt
    bindVerb: bind
    weight: 1
    nodeCacheCapable: true
    httpTimeout: 30s
{{- end }}
