{{- $source := include "hami.certificateSource" . }}
apiVersion: v1
kind: Service
{{- $annotations := ternary (dict "service.beta.openshift.io/serving-cert-secret-name" "hami-scheduler-tls") dict (eq $source "openshift") }}
metadata: {{- include "hami.metadata" (list $ "hami-scheduler" "hami-webhook" (dict "annotations" $annotations)) | nindent 2 }}
spec:
  selector: {{- include "hami.labels" (list $ "hami-scheduler") | nindent 4 }}
  ports:
    - {name: http, port: 443, targetPort: http}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: hami-webhook
  {{- if eq $source "openshift" }}
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
  {{- else if eq $source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/hami-authority
  {{- end }}
webhooks:
  - name: vgpu.hami.io
    {{- include "hami.webhookEntry" . | nindent 4 }}
    failurePolicy: {{ .Values.scheduler.admissionWebhook.failurePolicy }}
    # The API server evaluates these, so an outage of the webhook stops no other pod.
    matchConditions:
      - name: not-another-schedulers
        expression: >-
          object.spec.schedulerName == '{{ .Values.schedulerName }}'
          {{- if .Values.scheduler.forceOverwriteDefaultScheduler }}
          || object.spec.schedulerName == 'default-scheduler'
          {{- end }}
      - name: uses-gpus
        expression: >- {{- include "hami.asksForGpus" . | nindent 10 }}
          {{- if not .Values.mockDevicePlugin.enabled }}
          {{- $classes := list "nvidia" "nvidia-cdi" "nvidia-legacy" .Values.devicePlugin.runtimeClassName | compact | uniq }}
          || (object.spec.?runtimeClassName.orValue('') in {{ toJson $classes }} && !{{ include "hami.isNodeAgent" $ }})
          {{- end }}
  {{- if eq (toString .Values.scheduler.overwriteEnv) "true" }}
  # Matches nearly every pod, so it must fail open.
  - name: hide-cards.hami.io
    {{- include "hami.webhookEntry" . | nindent 4 }}
    failurePolicy: Ignore
    matchConditions:
      - name: asks-for-no-gpu
        expression: >-
          !{{ include "hami.isNodeAgent" . }} && ! {{- include "hami.asksForGpus" . | nindent 10 }}
  {{- end }}
