{{- $mock := .Values.mockDevicePlugin }}
{{- if $mock.enabled }}
{{- $plugin := include "hami.agentValues" . | fromJson }}
{{- $labels := include "hami.labels" (list $ "hami-mock-device-plugin") }}
{{- $_ := required "set the repository and tag of mockDevicePlugin.image" $mock.image.repository }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "hami.metadata" (list $ "hami-mock-device-plugin") | nindent 2 }}
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  # The old plugin serves until the new one has registered, so no container starts without the driver.
  updateStrategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  template:
    metadata:
      labels: {{ include "hami.allLabels" (list $ "hami-mock-device-plugin" dict) }}
    spec:
      {{- if .Values.platform.openshift }}
      serviceAccountName: hami-device-plugin
      {{- end }}
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      {{- include "hami.pullSecrets" (list $ $mock.image) | nindent 6 }}
      nodeSelector: {{ include "hami.textMap" $plugin.nvidiaNodeSelector }}
      tolerations: {{ toJson $plugin.tolerations }}
      containers:
        - name: simulator
          {{- include "hami.image" $mock.image | nindent 10 }}
          command:
            - python3
            - -m
            - simulator.cluster
            - --node=$(NODE_NAME)
            - --namespace={{ .Release.Namespace }}
            - --host=/host
            {{- /* /var/run is an absolute link, which under /host would lead into this container. */}}
            - {{ print "--socket=" (regexReplaceAll "^/var/run/" $mock.nri.socketPath "/run/") | quote }}
            - --root=$(DRIVER_ROOT)
            - --tree=/opt/driver
            - --status=/tmp/status
            - {{ print "--cards=" (toJson $mock.cards) | quote }}
            - {{ print "--node-cards=" (toJson ($mock.nodeCards | default dict)) | quote }}
            - --numa-nodes={{ $mock.numaNodes }}
            - --nvlink={{ $mock.nvlink }}
            - {{ print "--excluded-namespaces=" (toJson ($mock.nri.excludedNamespaces | default list)) | quote }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - {name: DRIVER_ROOT, value: {{ quote $plugin.nvidiaDriverRoot }}}
          readinessProbe:
            exec:
              command: [sh, -c, 'read -r status </tmp/status && echo "$status" && test "$status" = ready']
            periodSeconds: 3
            failureThreshold: 1
            timeoutSeconds: 10
          resources: {{ toJson $mock.resources }}
          securityContext: {privileged: true, runAsUser: 0, runAsGroup: 0}
          volumeMounts:
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            - {name: drivers, mountPath: /run/hami, mountPropagation: Bidirectional}
      volumes:
        - name: host
          hostPath: {path: /, type: Directory}
        - name: drivers
          hostPath: {path: /run/hami, type: DirectoryOrCreate}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hami-simulated-gpus
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  validations:
    - expression: >-
        object.metadata.?annotations.orValue({}).all(key, !key.startsWith('nvml-mock.nvidia.com/')
        || object.metadata.annotations[key].lowerAscii() == 'false'
        || (key in ['nvml-mock.nvidia.com/devices', 'nvml-mock.nvidia.com/inject']
        && object.metadata.annotations[key].lowerAscii() == 'true'))
      message: >-
        simulated GPUs take only the annotations nvml-mock.nvidia.com/devices and nvml-mock.nvidia.com/inject,
        as "true" or "false"; InfiniBand and IMEX channels are not simulated
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hami-simulated-gpus
spec:
  policyName: hami-simulated-gpus
  validationActions: [Deny]
{{- end }}
