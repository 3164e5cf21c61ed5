{{- $scheduler := .Values.scheduler }}
{{- $labels := include "hami.labels" (list $ "hami-scheduler") }}
{{- $restricted := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "hami.metadata" (list $ "hami-scheduler") | nindent 2 }}
data:
  config.yaml: | {{- include "hami.kubeSchedulerConfig" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "hami.metadata" (list $ "hami-scheduler") | nindent 2 }}
spec:
  replicas: {{ $scheduler.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata: {{- include "hami.podMetadata" (list $ "hami-scheduler" $scheduler.podAnnotations (include "hami.kubeSchedulerConfig" .)) | nindent 6 }}
    spec:
      serviceAccountName: hami-scheduler
      priorityClassName: system-cluster-critical
      {{- include "hami.pullSecrets" (list $ $scheduler.extender.image $scheduler.kubeScheduler.image) | nindent 6 }}
      {{- with $scheduler.nodeName }}
      nodeName: {{ quote . }}
      {{- end }}
      nodeSelector: {{ include "hami.textMap" $scheduler.nodeSelector }}
      tolerations: {{ toJson $scheduler.tolerations }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- $labels | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        {{- /* OpenShift gives each project a UID of its own, and refuses any other. */}}
        {{- if not .Values.platform.openshift }}
        runAsUser: 65532
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: vgpu-scheduler-extender
          {{- include "hami.image" $scheduler.extender.image | nindent 10 }}
          command:
            - python3
            - -m
            - hami.scheduler
            - --scheduler-name={{ .Values.schedulerName }}
            - --runtime-class={{ .Values.devicePlugin.runtimeClassName }}
            - --node-policy={{ $scheduler.defaultSchedulerPolicy.nodeSchedulerPolicy }}
            - {{ print "--card-policies=" $scheduler.defaultSchedulerPolicy.gpuSchedulerPolicy | quote }}
            - {{ include "hami.vocabulary" . }}
            - --ignored-namespaces={{ join "," $scheduler.admissionWebhook.whitelistNamespaces }}
            - --namespace={{ .Release.Namespace }}
            - --version={{ .Chart.AppVersion }}
            {{- $isOurs := eq (include "hami.certificateSource" .) "self" }}
            - --certificate-seconds={{ ternary (int $scheduler.admissionWebhook.certificateLifetimeSeconds) 0 $isOurs }}
            {{- if .Values.legacyMetrics }}
            - --legacy-metrics
            {{- end }}
            - --metrics-port=9395
            - --webhook-port=9443
            - --extender-port=9080
          ports:
            - {name: http, containerPort: 9443}
            - {name: monitor, containerPort: 9395}
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            periodSeconds: 1
            failureThreshold: 6
            timeoutSeconds: 5
          {{- if $scheduler.livenessProbe }}
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            failureThreshold: 12
            timeoutSeconds: 10
          {{- end }}
          resources: {{ toJson $scheduler.extender.resources }}
          securityContext: {{ toJson $restricted }}
        - name: kube-scheduler
          {{- $image := deepCopy $scheduler.kubeScheduler.image }}
          {{- $_ := set $image "tag" ($image.tag | default (regexFind "^v[0-9]+\\.[0-9]+\\.[0-9]+" .Capabilities.KubeVersion.Version)) }}
          {{- include "hami.image" $image | nindent 10 }}
          command:
            - kube-scheduler
            - --config=/config/config.yaml
            - --secure-port=0
            {{- /* Its test of whether a changed node would help forgets the ignored resources, so only this retries. */}}
            {{- /* The flag is deprecated, and a kube-scheduler that has lost it would not start. */}}
            {{- if semverCompare "<1.35.0-0" .Capabilities.KubeVersion.Version }}
            - --pod-max-in-unschedulable-pods-duration=10s
            {{- end }}
          resources: {{ toJson $scheduler.kubeScheduler.resources }}
          securityContext: {{ toJson $restricted }}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
      volumes:
        - name: config
          configMap: {name: hami-scheduler}
---
apiVersion: v1
kind: Service
metadata: {{- include "hami.metadata" (list $ "hami-scheduler" "hami-scheduler" $scheduler.service) | nindent 2 }}
spec:
  selector: {{- $labels | nindent 4 }}
    hami.io/scheduler-role: leader
  {{- include "hami.metricsPort" (list $scheduler.service.type "monitor" $scheduler.service.monitorPort) | nindent 2 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "hami.metadata" (list $ "hami-scheduler") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $labels | nindent 6 }}
