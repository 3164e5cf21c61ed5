{{- $plugin := include "hami.agentValues" . | fromJson }}
{{- $labels := include "hami.labels" (list $ "hami-device-plugin") }}
{{- $gate := $plugin.gpuOperatorToolkitReady }}
{{- $privileged := dict "privileged" true "runAsUser" 0 "runAsGroup" 0 | toJson }}
{{- if not $plugin.nodeConfiguration.externalConfigName }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "hami.metadata" (list $ "hami-device-plugin") | nindent 2 }}
data:
  config.json: {{ toJson $plugin.nodeConfiguration.config }}
---
{{- end }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "hami.metadata" (list $ "hami-device-plugin") | nindent 2 }}
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  {{- /* Helm resets whatever is named here, and an upgrade's canary sets OnDelete on the live object. */}}
  {{- if eq $plugin.updateStrategy.type "OnDelete" }}
  updateStrategy: {type: OnDelete}
  {{- else if $plugin.updateStrategy.rollingUpdate }}
  updateStrategy: {rollingUpdate: {{ toJson $plugin.updateStrategy.rollingUpdate }}}
  {{- end }}
  template:
    metadata: {{- include "hami.podMetadata" (list $ "hami-device-plugin" $plugin.podAnnotations $plugin.nodeConfiguration.config) | nindent 6 }}
    spec:
      serviceAccountName: hami-device-plugin
      priorityClassName: system-node-critical
      # NVML reports the node's PIDs.
      hostPID: true
      {{- include "hami.pullSecrets" (list $ $plugin.image) | nindent 6 }}
      nodeSelector: {{ include "hami.textMap" $plugin.nvidiaNodeSelector }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              # A rollout sets this label to make the agent let go of the driver.
              - matchExpressions: [{key: hami.io/agent-paused, operator: DoesNotExist}]
      tolerations: {{ toJson $plugin.tolerations }}
      {{- if or .Values.selinux.enabled $gate.enabled }}
      initContainers:
        {{- if .Values.selinux.enabled }}
        - name: selinux-relabel
          {{- include "hami.image" $plugin.image | nindent 10 }}
          {{- /* A whole context, which chcon also takes on a node without SELinux. New files inherit the type. */}}
          command: [chcon, --recursive, "system_u:object_r:{{ .Values.selinux.type }}:{{ .Values.selinux.level }}", /shared]
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson $plugin.resources }}
          securityContext: {{ $privileged }}
          volumeMounts:
            - {name: lib, mountPath: /shared}
        {{- end }}
        {{- if $gate.enabled }}
        - name: toolkit-validation
          {{- include "hami.image" $plugin.image | nindent 10 }}
          command:
            - sh
            - -c
            - trap 'exit 1' TERM; test -f /validations/toolkit-ready || echo "$1"; until test -f /validations/toolkit-ready; do sleep 1; done
            - toolkit-validation
            - >-
              waiting for the GPU Operator to write {{ $gate.hostPath }}/toolkit-ready on this node;
              see its toolkit and validator pods, or turn devicePlugin.gpuOperatorToolkitReady off if it runs none
          resources: {{ toJson $plugin.resources }}
          securityContext: {{ $privileged }}
          volumeMounts:
            - {name: validations, mountPath: /validations, readOnly: true, mountPropagation: HostToContainer}
        {{- end }}
      {{- end }}
      containers:
        - name: device-plugin
          {{- include "hami.image" $plugin.image | nindent 10 }}
          command:
            - python3
            - -m
            - hami.agent
            - --node=$(NODE_NAME)
            {{- $values := pick $plugin "deviceSplitCount" "deviceMemoryScaling" "deviceCoreScaling" "preConfiguredDeviceMemory" "deviceListStrategy" "migStrategy" "nvidiaDriverRoot" "nvidiaHookPath" "libPath" "xidQuietSeconds" }}
            - {{ print "--values=" (set $values "selinuxLabelled" .Values.selinux.enabled | toJson) | quote }}
            - {{ include "hami.vocabulary" . }}
            - --core-policy={{ ternary "disable" .Values.devices.nvidia.gpuCorePolicy (eq (toString $plugin.disablecorelimit) "true") }}
            - --version={{ .Chart.AppVersion }}
            {{- if .Values.legacyMetrics }}
            - --legacy-metrics
            {{- end }}
            - --port=9394
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            {{- range $plugin.extraEnvs }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: monitorport, containerPort: 9394}
          readinessProbe:
            httpGet: {path: /readyz, port: monitorport}
            periodSeconds: 1
            failureThreshold: 6
            timeoutSeconds: 5
          resources: {{ toJson $plugin.resources }}
          securityContext: {{ $privileged }}
          volumeMounts:
            # Above the driver's root, so that a driver mounted later appears too.
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            - {name: lib, mountPath: {{ quote $plugin.libPath }}}
            - {name: device-plugins, mountPath: /kubelet/device-plugins}
            - {name: pod-resources, mountPath: /kubelet/pod-resources, readOnly: true}
            - {name: config, mountPath: /config, readOnly: true}
            {{- if hasPrefix "cdi" $plugin.deviceListStrategy }}
            - {name: cdi, mountPath: /cdi}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ $plugin.nodeConfiguration.externalConfigName | default "hami-device-plugin" | quote }}}
        {{- if hasPrefix "cdi" $plugin.deviceListStrategy }}
        - name: cdi
          hostPath: {path: /var/run/cdi, type: DirectoryOrCreate}
        {{- end }}
        {{- if $gate.enabled }}
        - name: validations
          hostPath: {path: {{ quote $gate.hostPath }}, type: DirectoryOrCreate}
        {{- end }}
        - name: host
          hostPath: {path: /, type: Directory}
        - name: lib
          hostPath: {path: {{ quote $plugin.libPath }}, type: DirectoryOrCreate}
        - name: device-plugins
          hostPath: {path: {{ quote $plugin.pluginPath }}, type: Directory}
        - name: pod-resources
          hostPath: {path: {{ quote $plugin.podResourcesPath }}, type: Directory}
