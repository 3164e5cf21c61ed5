# The names are HAMi's. `hami.gpu.site` derives the images and the RuntimeClass; `hami_values` goes over them.
schedulerName: hami-scheduler

global:
  # Names of Secrets in the release's namespace.
  imagePullSecrets: []

scheduler:
  nodeSelector: {}
  tolerations: []
  defaultSchedulerPolicy:
    # binpack or spread
    nodeSchedulerPolicy: binpack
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

devicePlugin:
  # The image built from runtime/Containerfile.
  image: {registry: "", repository: "", tag: "", pullPolicy: IfNotPresent}
  # The most containers on one card.
  deviceSplitCount: 10
  deviceListStrategy: envvar
  # Given to GPU pods that name no RuntimeClass.
  runtimeClassName: ""
  createRuntimeClass: false
  nvidiaDriverRoot: /
  # `gpu: null` removes the default.
  nvidiaNodeSelector:
    gpu: "on"
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  pluginPath: /var/lib/kubelet/device-plugins
  podResourcesPath: /var/lib/kubelet/pod-resources
  libPath: /usr/local/vgpu
  resources:
    requests: {cpu: 20m, memory: 128Mi}

devices:
  nvidia:
    # default: gpucores applies while the card is contended; force: always; disable: never.
    gpuCorePolicy: default
