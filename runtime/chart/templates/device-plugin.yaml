{{- $plugin := .Values.devicePlugin }}
{{- $labels := include "hami.labels" (list $ "hami-device-plugin") }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "hami.metadata" (list $ "hami-device-plugin") | nindent 2 }}
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      serviceAccountName: hami-device-plugin
      priorityClassName: system-node-critical
      # NVML reports the node's PIDs.
      hostPID: true
      {{- include "hami.pullSecrets" . | nindent 6 }}
      nodeSelector: {{ include "hami.selector" $plugin.nvidiaNodeSelector }}
      tolerations: {{ toJson $plugin.tolerations }}
      containers:
        - name: device-plugin
          {{- include "hami.image" $plugin.image | nindent 10 }}
          command:
            - python3
            - -m
            - hami.agent
            - --node=$(NODE_NAME)
            - --host=/host
            - {{ print "--driver-root=" $plugin.nvidiaDriverRoot | quote }}
            - {{ print "--lib-path=" $plugin.libPath | quote }}
            - --shim=/opt/hami/libvgpu.so
            - --plugin-directory=/kubelet/device-plugins
            - --pod-resources-directory=/kubelet/pod-resources
            - --split-count={{ $plugin.deviceSplitCount }}
            - --memory-scaling={{ $plugin.deviceMemoryScaling }}
            - --core-scaling={{ $plugin.deviceCoreScaling }}
            - {{ include "hami.vocabulary" . }}
            - --core-policy={{ .Values.devices.nvidia.gpuCorePolicy }}
            - --port=9394
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports:
            - {name: monitorport, containerPort: 9394}
          readinessProbe:
            httpGet: {path: /readyz, port: monitorport}
            periodSeconds: 2
            timeoutSeconds: 5
          resources: {{ toJson $plugin.resources }}
          securityContext: {privileged: true, runAsUser: 0, runAsGroup: 0}
          volumeMounts:
            # Above the driver's root, so that a driver mounted later appears too.
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            - {name: lib, mountPath: {{ quote $plugin.libPath }}}
            - {name: device-plugins, mountPath: /kubelet/device-plugins}
            - {name: pod-resources, mountPath: /kubelet/pod-resources, readOnly: true}
      volumes:
        - name: host
          hostPath: {path: /, type: Directory}
        - name: lib
          hostPath: {path: {{ quote $plugin.libPath }}, type: DirectoryOrCreate}
        - name: device-plugins
          hostPath: {path: {{ quote $plugin.pluginPath }}, type: Directory}
        - name: pod-resources
          hostPath: {path: {{ quote $plugin.podResourcesPath }}, type: Directory}
