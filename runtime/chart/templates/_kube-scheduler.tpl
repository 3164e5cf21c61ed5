{{- define "hami.kubeSchedulerConfig" -}}
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: true
  resourceName: hami-scheduler
  resourceNamespace: {{ .Release.Namespace }}
# Sampling happens before the extender is asked, and could drop the only node with room.
percentageOfNodesToScore: 100
profiles:
  - schedulerName: {{ .Values.schedulerName }}
extenders:
  - urlPrefix: http://127.0.0.1:9080
    filterVerb: filter
    prioritizeVerb: prioritize
    bindVerb: bind
    weight: 1
    nodeCacheCapable: true
    httpTimeout: 30s
    managedResources:
      # kube-scheduler counts this one itself: slots on our nodes, whole cards on another plugin's.
      - {name: nvidia.com/gpu, ignoredByScheduler: false}
      - {name: nvidia.com/gpumem, ignoredByScheduler: true}
      - {name: nvidia.com/gpumem-percentage, ignoredByScheduler: true}
      - {name: nvidia.com/gpucores, ignoredByScheduler: true}
      - {name: nvidia.com/priority, ignoredByScheduler: true}
{{- end }}
