# A plain Prometheus rule file. The jobs are named after the Services, as the Prometheus Operator names them.
groups:
  - name: hami.service
    rules:
      - alert: HamiSchedulerDown
        expr: absent(up{job="hami-scheduler"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No GPU scheduler is leading
          description: New GPU pods are refused or stay Pending. Read the logs of the hami-scheduler pods.
      - alert: HamiWebhookCertificateExpiring
        expr: (hami_webhook_certificate_expiry_seconds - time()) / 86400 < 7
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The GPU webhook's certificate expires within a week
          description: GPU pods will then be refused. Check what renews the Secret hami-scheduler-tls.
      - alert: HamiAgentDown
        expr: up{job="hami-device-plugin-monitor"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A GPU agent does not answer
          description: Use on {{ $labels.node }} is not checked. Read its hami-device-plugin pod's log, and try nvidia-smi there.
      - alert: HamiCardsUnattended
        expr: count by (node) (hami_gpu_memory_limit_bytes) unless on (node) hami_host_gpu_healthy
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A node has registered cards that no agent reports
          description: The agent on {{ $labels.node }} is missing or waits for the driver. Its pod's log says which.
  - name: hami.cards
    rules:
      - alert: HamiGpuUnhealthy
        expr: hami_host_gpu_healthy == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: A GPU is faulty
          description: Card {{ $labels.device_uuid }} on {{ $labels.node }} takes no new pod. The node's events name the fault and the tenants.
      - alert: HamiGpuOvercommitted
        expr: hami_node_gpu_memory_allocated_ratio > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More memory is granted than a GPU offers
          description: Card {{ $labels.device_uuid }} on {{ $labels.node }} offers less than when its pods started. Delete one of them.
      - alert: HamiGpuUsedOutsidePods
        expr: hami_host_gpu_unowned_memory_bytes / 2^30 > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Processes of no pod hold GPU memory
          description: The scheduler counts that memory of {{ $labels.device_uuid }} as free. Run nvidia-smi on {{ $labels.node }} to find them.
  - name: hami.tenants
    rules:
      - alert: HamiContainerOverMemoryLimit
        expr: hami_container_memory_over_limit_bytes > 0
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: A container holds more GPU memory than its limit
          description: >-
            Container {{ $labels.container }} of {{ $labels.namespace }}/{{ $labels.pod }} is {{ $value | humanize1024 }}B over.
            Raise its limit, or check that its programs load the shim.
      - alert: HamiContainerOnUngrantedGpu
        expr: hami_container_ungranted_memory_bytes > 0
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: A container uses a GPU that it was not granted
          description: >-
            Container {{ $labels.container }} of {{ $labels.namespace }}/{{ $labels.pod }} holds {{ $value | humanize1024 }}B on
            {{ $labels.device_uuid }}. Have it ask for a card in its limits.
      - alert: HamiGpuQuotaNearlyUsed
        expr: max by (namespace, quota_name) (hami_resource_quota_used) / max by (namespace, quota_name) (hami_resource_quota_limit) > 0.9
        for: 15m
        labels: {severity: info}
        annotations:
          summary: A namespace has nearly used up a GPU quota
          description: Namespace {{ $labels.namespace }} holds {{ $value | humanizePercentage }} of its {{ $labels.quota_name }}.
