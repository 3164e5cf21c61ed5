# The names are HAMi's. `hami.gpu.site` derives the images and the RuntimeClass; `hami_values` goes over them.
# values.schema.json says which of HAMi's other values are refused, and why.
schedulerName: hami-scheduler
resourceName: nvidia.com/gpu
resourceMem: nvidia.com/gpumem
resourceMemPercentage: nvidia.com/gpumem-percentage
resourceCores: nvidia.com/gpucores
resourcePriority: nvidia.com/priority
# Also export the metrics under their names from before HAMi 2.9.
legacyMetrics: false

prometheus:
  # ServiceMonitors, alert rules and a Grafana dashboard. The Prometheus Operator must be installed.
  enabled: false
  # For a Prometheus that selects them by label.
  labels: {}

platform:
  # An SCC for the agent, the project's own UID for the scheduler, and a certificate from the service CA.
  openshift: false

openshift:
  securityContextConstraints:
    # false grants the agent an SCC of this name that exists already.
    create: true
    name: hami-device-plugin

selinux:
  # Label devicePlugin.libPath so that confined containers can use the shim.
  enabled: false
  type: container_file_t
  level: s0

global:
  # Names of Secrets in the release's namespace.
  imagePullSecrets: []
  # For every object in the release's namespace; the labels go on the pods too.
  labels: {}
  annotations: {}

scheduler:
  # All serve the webhook; one schedules.
  replicas: 2
  # false leaves pods alone unless they name our scheduler.
  forceOverwriteDefaultScheduler: true
  # "true" hides the cards from every pod that asks for none, which matters where nvidia is the default runtime.
  overwriteEnv: "false"
  certManager:
    enabled: false
  nodeName: ""
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}
  # Restart an extender that has stopped answering.
  livenessProbe: false
  # For the metrics. With NodePort, the port is the node's too.
  service: {type: ClusterIP, monitorPort: 31993, labels: {}, annotations: {}}
  defaultSchedulerPolicy:
    # binpack, spread or pack
    nodeSchedulerPolicy: binpack
    # A comma list of binpack, spread, numa, mutex and topology-aware
    gpuSchedulerPolicy: spread
  kubeScheduler:
    image:
      registry: registry.k8s.io
      repository: kube-scheduler
      # Empty means the cluster's own version.
      tag: ""
      pullPolicy: IfNotPresent
    resources:
      requests: {cpu: 50m, memory: 64Mi}
  extender:
    # The image built from runtime/Containerfile.
    image: {registry: "", repository: "", tag: "", pullPolicy: IfNotPresent}
    resources:
      requests: {cpu: 50m, memory: 128Mi}
  admissionWebhook:
    # Pods in these namespaces are left alone, as are those in namespaces labelled hami.io/webhook=ignore.
    whitelistNamespaces: [gpu-operator, nvidia-gpu-operator]
    # matchLabels and matchExpressions that a namespace must meet besides.
    namespaceSelector: {}
    # Only GPU pods are reviewed. With Ignore, those made during an outage go unchecked.
    failurePolicy: Fail
    # A later webhook may add a container.
    reinvocationPolicy: IfNeeded
    # Of the certificates that the scheduler issues itself. Each is served for a third of this.
    certificateLifetimeSeconds: 31536000

devicePlugin:
  # The image built from runtime/Containerfile.
  image: {registry: "", repository: "", tag: "", pullPolicy: IfNotPresent}
  # The most containers on one card.
  deviceSplitCount: 10
  # Above 1, a card offers more than it has.
  deviceMemoryScaling: 1
  deviceCoreScaling: 1
  # "true" goes over devices.nvidia.gpuCorePolicy with `disable`.
  disablecorelimit: "false"
  # MiB, for cards whose memory NVML cannot tell.
  preConfiguredDeviceMemory: 0
  # mixed offers existing MIG instances as nvidia.com/mig-<profile>.
  migStrategy: none
  nodeConfiguration:
    # JSON: {"nodeconfig": [{"name": "NODE", "devicesplitcount": 4}]}. A node's entry wins over the values above.
    config: ""
    # A ConfigMap with that JSON under config.json, which wins over `config`.
    externalConfigName: ""
  # A card that reported an Xid is offered again after this long without another.
  xidQuietSeconds: 60
  extraEnvs: []
  # envvar, volume-mounts, cdi-annotations or cdi-cri
  deviceListStrategy: envvar
  # Given to GPU pods that name no RuntimeClass.
  runtimeClassName: ""
  # Creates that RuntimeClass, or else `nvidia`, for the pods that name it.
  createRuntimeClass: false
  nvidiaDriverRoot: /
  # The node's nvidia-ctk, which writes the CDI spec.
  nvidiaHookPath: /usr/bin/nvidia-ctk
  # `gpu: null` removes the default.
  nvidiaNodeSelector:
    gpu: "on"
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  updateStrategy:
    # With OnDelete, a node gets the new agent when its pod is deleted.
    type: RollingUpdate
    # One node at a time, unless this has maxUnavailable.
    rollingUpdate: {}
  gpuOperatorToolkitReady:
    # Start the agent only once the GPU Operator has written toolkit-ready in this directory of the node.
    enabled: false
    hostPath: /run/nvidia/validations
  # For the metrics, which name every tenant. NodePort shows them to all who can reach a node.
  service: {type: ClusterIP, httpPort: 31992, labels: {}, annotations: {}}
  podAnnotations: {}
  pluginPath: /var/lib/kubelet/device-plugins
  podResourcesPath: /var/lib/kubelet/pod-resources
  # A directory of ours alone, with vgpu or hami in its last name.
  libPath: /usr/local/vgpu
  resources:
    requests: {cpu: 20m, memory: 128Mi}

# Simulated GPUs, for a cluster that has none. See docs/simulating.md.
mockDevicePlugin:
  enabled: false
  # The image built from runtime/simulator/cluster/Containerfile.
  image: {registry: "", repository: "", tag: "", pullPolicy: IfNotPresent}
  # Takes the place of devicePlugin.nvidiaNodeSelector. Empty means every Linux node.
  nodeSelector: {}
  # Each node's cards, and exceptions by node name.
  cards: [A100-40GB, A100-40GB]
  nodeCards: {}
  # The cards are spread over this many NUMA nodes. Those with NVLink are joined by: none, pairs or switch.
  numaNodes: 1
  nvlink: none
  nri:
    socketPath: /var/run/nri/nri.sock
    # Besides kube-system and the release's own.
    excludedNamespaces: []
  resources:
    requests: {cpu: 10m, memory: 32Mi}

devices:
  nvidia:
    # default: gpucores applies while the card is contended; force: always; disable: never.
    gpuCorePolicy: default
    # For containers that leave them out. A defaultMemory of 0 means the whole card.
    defaultGPUNum: 1
    defaultMemory: 0
    defaultCores: 0
    # MiB per unit of gpumem.
    memoryFactor: 1
