{{- include "hami.loadCertificate" . }}
apiVersion: v1
kind: Secret
metadata: {{- include "hami.metadata" (list $ "hami-scheduler" "hami-scheduler-tls") | nindent 2 }}
type: kubernetes.io/tls
data: {{ toJson .Values.tls }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: hami-webhook
webhooks:
  - name: vgpu.hami.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    # A later webhook may add a container.
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 10
    clientConfig:
      caBundle: {{ index .Values.tls "ca.crt" }}
      service: {name: hami-scheduler, namespace: {{ quote .Release.Namespace }}, path: /webhook}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    namespaceSelector:
      matchExpressions:
        - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
        {{- with .Values.scheduler.admissionWebhook.whitelistNamespaces }}
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson . }}}
        {{- end }}
    # The API server evaluates these, so an outage of the webhook stops no other pod.
    matchConditions:
      - name: not-another-schedulers
        expression: object.spec.schedulerName in ['default-scheduler', '{{ .Values.schedulerName }}']
      - name: uses-gpus
        expression: >-
          [object.spec.containers, object.spec.?initContainers.orValue([])].exists(group, group.exists(container,
            container.?resources.?limits.orValue({}).exists(name, name in [
              'nvidia.com/gpu', 'nvidia.com/gpumem', 'nvidia.com/gpumem-percentage', 'nvidia.com/gpucores',
              'nvidia.com/priority'])))
          {{- with .Values.devicePlugin.runtimeClassName }}
          {{- /* Node agents such as dcgm-exporter need every card, and are known by their host paths. */}}
          || (object.spec.?runtimeClassName.orValue('') == '{{ . }}'
            && !object.spec.?volumes.orValue([]).exists(volume, has(volume.hostPath)))
          {{- end }}
