# Layers, and the kinds of finding in each, in the order in which they are shown. `Kind` in catalogue.py explains the
# keys. A preflight check brings its own fix, and the one here is only for docs/troubleshooting.md.
cluster:
  cluster-unreadable:
    means: The cluster cannot be read.
    fix: Check that `kubectl get nodes` works from here with cluster-admin rights, or set hami_kubeconfig.
  kubernetes-old:
    means: Kubernetes is older than 1.30.
    fix: Upgrade the cluster.
  namespace-invalid:
    means: hami_namespace is no namespace name.
    fix: Use a-z, 0-9 and -.
  registry-invalid:
    means: hami_image_registry is not a registry and path.
    fix: Write it with no scheme and no tag.
    before_install: true
  repository-invalid:
    means: hami_toolkit_repository is not an address.
    fix: Give an http, https or file address.
    before_install: true
  image-undeliverable:
    means: The image has no way to reach a node.
    fix: Set hami_image_registry, or list the node in gpu_nodes.
    before_install: true
  host-not-in-cluster:
    means: A host in gpu_nodes is no node of this cluster.
    fix: Point hami_kubeconfig at its cluster, start its kubelet, or take it out of gpu_nodes.

driver:
  no-gpu:
    means: A node that is meant to serve GPUs has none.
    fix: >-
      Take it out of gpu_nodes and run `kubectl label node {node} gpu-`. For simulated GPUs, run hami.gpu.site with
      hami_simulate=true.
    texts: [the driver finds no card]
    parts: [agent]
  nouveau-loaded:
    means: The nouveau driver holds the cards.
    fix: Blacklist nouveau in /etc/modprobe.d, rebuild the initramfs and reboot the drained node.
  secure-boot:
    means: Secure Boot is on, and probably refuses the NVIDIA module.
    fix: Install a signed driver, or enrol the module's key with `mokutil --import`, and reboot the drained node.
    texts: [Key was rejected by service, Required key not available]
    parts: [driver]
  driver-mismatch:
    means: The loaded kernel module and the driver's libraries are of different versions.
    fix: A reboot is due. Drain {node} and reboot it, or let hami.gpu.rollout do so.
    texts: [Driver/library version mismatch, RM has detected an NVML/RM version mismatch]
    parts: [agent, driver, toolkit, validator, other_plugin]
  module-unloaded:
    means: The NVIDIA kernel module is not loaded.
    fix: Run `modprobe nvidia` on {node}. If that fails, `dmesg` says why; a new kernel needs the module built again.
    shows_as: [NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver, "`lsmod` lists no nvidia"]
  operator-driver-image:
    means: The GPU Operator cannot pull its driver's image.
    fix: Mirror the image for this node's system and kernel, or correct spec.driver in the ClusterPolicy.
    texts: &pull [ErrImagePull, ImagePullBackOff, ErrImageNeverPull, InvalidImageName]
    is_pull: true
    parts: [driver]
  operator-driver-failing:
    means: The GPU Operator's driver pod is not ready.
    fix: &read-log Mend what `kubectl logs -n {namespace} {pod} --all-containers` reports, then delete the pod.
    follows: [no-gpu, nouveau-loaded, secure-boot, driver-mismatch]
  card-lost:
    means: A card has fallen off the bus.
    fix: See `dmesg` on {node} for the Xid, then drain and reboot it. If the card stays away, replace it.
    shows_as: [GPU is lost]
  driver-missing:
    means: nvidia-smi does not work on the host.
    fix: Install the driver and reboot, until nvidia-smi lists the cards.
    follows: [driver]
  card-unhealthy:
    means: The agent has withdrawn a card that reported a fault.
    fix: See `dmesg` on {node}. The card returns by itself once it is quiet; if not, drain and reboot the node.
    follows: [driver]
  driver-root-wrong:
    means: The driver's libraries are not under devicePlugin.nvidiaDriverRoot.
    fix: >-
      Run hami.gpu.site with no devicePlugin.nvidiaDriverRoot in hami_values, or set it to / for a host's own driver
      and to /run/nvidia/driver for the GPU Operator's.
    texts: [failed to locate libcuda.so, failed to locate libnvidia-ml.so]
    parts: [agent]
    follows: [driver]
  driver-roots-differ:
    means: The driver is on the host on some GPU nodes, and in the GPU Operator's container on others.
    fix: Install it in one way on all of them.
  real-driver:
    means: GPUs are to be simulated on a node that has real ones.
    fix: Simulate on other nodes.
    texts: [has a real NVIDIA driver]
    parts: [simulator]
  npu-discovery-failing:
    means: NPU Feature Discovery is not ready, so the node gets no NPU labels.
    fix: *read-log
  npu-labels-missing:
    means: An NPU node lacks the labels that the NPU Operator's pods select.
    fix: >-
      Get Node Feature Discovery and npu-feature-discovery running on {node}; check its taints. As a fallback, run
      `kubectl label node {node} workerselector=dls-worker-node --overwrite`.
    follows: [npu-discovery-failing]
    shows_as: [Node does not show NPU allocatable resources]
  npu-driver-image:
    means: The NPU driver's image cannot be pulled.
    fix: >-
      Mirror the tag for this HDK version, chip and whole kernel release, add the full reference to ImageWhiteList and
      renew the registry's credentials. Then, in a maintenance window, run `kubectl delete pod -n {namespace} {pod}`.
    texts: *pull
    is_pull: true
    parts: [npu_driver]
    shows_as: [Driver pod is ImagePullBackOff]
  npu-driver-failing:
    means: The NPU driver's pod is not ready.
    fix: Mend what `kubectl logs -n {namespace} {pod}` reports. Never unload this driver; reboot the drained node.
  npu-driver-tree:
    means: The NPU driver's files are not staged on the host.
    fix: Wait for the npu-driver pod on {node}, or install the driver under /usr/local/Ascend/driver.
    follows: [driver]
    shows_as: [Node does not show NPU allocatable resources]

runtime:
  runtime-unusable:
    means: The kubelet or its container runtime does not answer.
    fix: Start both.
  node-not-ready:
    means: A GPU or NPU node is not Ready.
    fix: See `kubectl describe node {node}`, and `journalctl -u kubelet` on it.
    follows: [runtime-unusable]
  kubelet-roots-differ:
    means: The kubelets use different root directories.
    fix: Give them one --root-dir.
    is_latent: true
  operator-toolkit-failing:
    means: The GPU Operator's toolkit pod is not ready, so the runtime is not wired.
    fix: *read-log
    follows: &host [driver, runtime]
  toolkit-missing:
    means: The NVIDIA Container Toolkit is not installed.
    fix: Install it, or run hami.gpu.site with hami_toolkit_install=true.
    follows: [no-gpu, operator-toolkit-failing]
  handler-wrong:
    means: The runtime's nvidia handler does not run NVIDIA's runtime.
    fix: Correct the handler's binary, or remove the handler and run hami.gpu.site.
  runtime-managed:
    means: The runtime needs a change, and something else owns its files.
    fix: Make the change in your distribution's own way.
  runtime-config:
    means: The runtime needs a change that cannot be made safely to its files.
    fix: Make the change by hand.
  nri-missing:
    means: The runtime is too old for NRI, which simulated GPUs need.
    fix: Use containerd 1.7 or later.
  nri-off:
    means: NRI is off, so no container gets the simulated driver.
    fix: >-
      List {node} in gpu_nodes and run hami.gpu.site, or set disable = false in the NRI section of containerd's
      configuration and restart it.
    texts: [NRI is off on, "container nvml-mock-nri: CrashLoopBackOff"]
    parts: [simulator]
  runtime-unconfigured:
    means: The container runtime is not wired for GPU pods.
    fix: Run hami.gpu.site, with {node} in gpu_nodes.
    texts: [no runtime for "nvidia" is configured, failed to find runtime handler nvidia]
    parts: [workload, agent]
    follows: [no-gpu, toolkit-missing, operator-toolkit-failing]
    shows_as: ["`containerd config dump` does not mention nvidia"]
  runtime-overwritten:
    means: The runtime's configuration was overwritten, and GPU pods will fail after its next restart.
    fix: Run hami.gpu.site, and stop whatever rewrites the file.
    is_latent: true
  runtime-class-gone:
    means: The RuntimeClass of GPU pods is missing.
    fix: Run hami.gpu.site.
    shows_as: [RuntimeClass "nvidia" not found]
  runtime-class-missing:
    means: There is no RuntimeClass, and no SSH with which to configure the runtime.
    fix: List the nodes in gpu_nodes, or configure their runtime and create the RuntimeClass.
    before_install: true
  runtime-class-wrong:
    means: The RuntimeClass names a handler that some GPU nodes lack.
    fix: Set devicePlugin.runtimeClassName to another name.
  operator-nri:
    means: The GPU Operator's NRI plugin has replaced the handler that this injection mode needs.
    fix: Leave devicePlugin.deviceListStrategy out.
  toolkit-strict:
    means: The toolkit ignores NVIDIA_VISIBLE_DEVICES, on which the envvar mode relies.
    fix: Choose another devicePlugin.deviceListStrategy.
  toolkit-managed:
    means: The GPU Operator's toolkit does not take the volume-mounts mode.
    fix: Choose another devicePlugin.deviceListStrategy.
  cards-exposed:
    means: Any pod on the node can name every card, and use it with no limit.
    fix: Do as the evidence says, and run hami.gpu.site.
    is_warning: true
    shows_as: [All GPUs on the host are exposed to a container that requests none]
  selinux-rule-missing:
    means: The shim's files would lose their SELinux label when the node is relabelled.
    fix: Run hami.gpu.site.
    is_warning: true
  node-busy:
    means: A change to the runtime is due that would harm the node's GPU pods.
    fix: Run hami.gpu.rollout.
    before_install: true
  npu-runtime-failing:
    means: The pod that wires containerd for Ascend is not ready.
    fix: *read-log
    follows: *host
  npu-handler-missing:
    means: containerd has no ascend handler that runs Ascend's runtime.
    fix: Read the logs of prepare-config and inject in the ascend-runtime-containerd pod on {node}, then delete that pod.
    follows: *host
    shows_as: [Pod runs but cannot see NPU devices]
  npu-runtime-class-gone:
    means: There is no RuntimeClass for NPU pods with the ascend handler.
    fix: Restart the NPU Operator, or create a RuntimeClass ascend with the handler ascend.

cdi:
  ctk-missing:
    means: CDI needs nvidia-ctk, which is not installed.
    fix: Install it.
    follows: [no-gpu, toolkit-missing, operator-toolkit-failing]
  ctk-paths-differ:
    means: The nodes have nvidia-ctk at different paths.
    fix: Install it at one path.
    before_install: true
  cdi-off:
    means: The runtime has CDI off, and it cannot be turned on from here.
    fix: Turn it on, or choose another devicePlugin.deviceListStrategy.
  cdi-tool-failing:
    means: nvidia-ctk cannot write the CDI spec, or its hook cannot run.
    fix: >-
      Run hami.gpu.site with no devicePlugin.nvidiaHookPath in hami_values, or set it to the host's nvidia-ctk, which
      under the GPU Operator is /usr/local/nvidia/toolkit/nvidia-ctk.
    texts: [cdi generate failed, "nvidia-cdi-hook: no such file", "nvidia-ctk: no such file"]
    parts: [agent, workload]
    follows: &below-cdi [driver, runtime, cdi]
  cdi-spec-missing:
    means: The node has no CDI spec for its cards.
    fix: The agent writes one within seconds if it can; its log on {node} says what stops it.
    follows: *below-cdi
  cdi-spec-stale:
    means: The CDI spec no longer describes the node's cards or driver.
    fix: Run `rm {path}` on {node}. The agent writes a new one within seconds.
    follows: *below-cdi
  cdi-management-device:
    means: The NVIDIA runtime is in CDI mode, and the release hands out cards by UUID.
    fix: Run hami.gpu.site with no devicePlugin.deviceListStrategy in hami_values, then create the pod again.
    texts: [unresolvable CDI devices management.nvidia.com/gpu]
    parts: [workload, agent]
    follows: *host
  cdi-unresolved:
    means: The runtime finds no CDI spec for the card that a pod was given.
    fix: >-
      Run `rm -f /var/run/cdi/k8s.device-plugin.nvidia.com-gpu.json` on {node}, so that the agent writes it again,
      and check that the runtime's cdi_spec_dirs has /var/run/cdi.
    texts: [unresolvable CDI devices k8s.device-plugin.nvidia.com/gpu]
    parts: [workload]
    follows: *below-cdi

operator:
  node-discovery-failing:
    means: Node Feature Discovery is not ready, so nodes get no hardware labels.
    fix: *read-log
    follows: &node-down [runtime-unusable, node-not-ready]
    is_warning: true
  operator-failing:
    means: The GPU Operator's controller is not ready.
    fix: *read-log
    follows: *node-down
  operator-labels-missing:
    means: The GPU Operator does not take the node for a GPU node.
    fix: Get Node Feature Discovery running on {node}, and check that `lspci -d 10de:` lists a card there.
    follows: [no-gpu, operator-failing]
    shows_as: ["`kubectl get nodes --show-labels` shows no nvidia.com label"]
  operator-validator-failing:
    means: The GPU Operator's validator has not passed.
    fix: *read-log
    follows: *below-cdi
    shows_as: [A pod is stuck in Init]
  operator-plugin-failing:
    means: NVIDIA's device plugin is not ready on a node that keeps it.
    fix: *read-log
    follows: &below-release [driver, runtime, cdi, operator]
  operator-discovery-failing:
    means: GPU Feature Discovery is not ready, so the node's GPU labels are out of date.
    fix: *read-log
    follows: *below-release
    is_warning: true
  operator-operand-failing:
    means: One of the GPU Operator's exporters or managers is not ready.
    fix: *read-log
    follows: *below-release
    is_warning: true
  operator-not-ready:
    means: The ClusterPolicy is not ready.
    fix: "`kubectl describe clusterpolicy` names the component that it waits for."
    follows: *below-release
    is_warning: true
  npu-legacy-role:
    means: NPU Feature Discovery takes a control-plane node for a worker.
    fix: Run `kubectl label node {node} node-role.kubernetes.io/control-plane=`.
    shows_as: &placement [NPU component pod is Pending because a placement label is missing]
  npu-placement-label:
    means: An NPU component waits for a placement label.
    fix: Let npu-feature-discovery run on the intended node, or as a fallback run `kubectl label node NODE {label}`.
    follows: [npu-discovery-failing, npu-labels-missing]
    shows_as: *placement
  npu-reboot-stuck:
    means: An NPU driver upgrade waits for a reboot that nothing will make.
    fix: Mend what `kubectl logs -n npu-operator ds/npu-rebooter` reports, or drain and reboot {node} yourself.
    follows: *node-down
    shows_as: &upgrade [Manual Driver upgrade does not start]
  npu-upgrade-unapproved:
    means: An NPU driver upgrade waits for approval.
    fix: Run hami.gpu.rollout, which drains and approves one node at a time.
    is_warning: true
    shows_as: *upgrade
  npu-approval-unused:
    means: An approval is unused, and would let a later upgrade reboot the node unasked.
    fix: >-
      If an upgrade is due, see in the NPU Operator's log whether it targets {node}. Otherwise run
      `kubectl annotate node {node} npu.openfuyao.com/approve-reboot-`.
    is_warning: true
    shows_as: *upgrade
  npu-metrics-missing:
    means: Prometheus gets no NPU metrics.
    fix: Turn on the NPU Operator's exporter, and check `kubectl get pods,servicemonitors -A | grep npu-exporter`.
    follows: *host
    is_warning: true
    shows_as: [Metrics are missing]

release:
  selector-empty:
    means: The agent's node selector is empty.
    fix: Name a label that only the GPU nodes have.
  operator-missing:
    means: A value needs an operator that the cluster lacks.
    fix: Install the operator, or leave the value out.
  namespace-restricted:
    means: The namespace's Pod Security level forbids the agent.
    fix: Choose another hami_namespace, or label this one pod-security.kubernetes.io/enforce=privileged.
  node-config-invalid:
    means: The configuration for single nodes cannot be read.
    fix: Correct devicePlugin.nodeConfiguration.config.
  node-config-stray:
    means: The configuration names a node that the cluster lacks.
    fix: Correct or remove its entry.
    is_warning: true
  simulation-off:
    means: The variables for simulated GPUs contradict each other.
    fix: Set hami_simulate, or drop the others.
    before_install: true
  cards-invalid:
    means: The list of simulated cards is invalid.
    fix: Correct hami_simulate_cards.
  node-unknown:
    means: Simulated cards are asked for on a node that the cluster lacks.
    fix: Correct its name.
    is_warning: true
  image-foreign:
    means: The simulator's image is HAMi's mock plugin.
    fix: Leave mockDevicePlugin.image out.
  release-foreign:
    means: The Helm release is of another chart.
    fix: Migrate it with hami.gpu.upgrade, or uninstall it.
  release-elsewhere:
    means: GPU sharing is installed in another namespace.
    fix: Set hami_namespace to it.
  release-busy:
    means: Helm is at work on the release, or was interrupted.
    fix: If no other run is under way, delete the pending revision's Secret.
  not-installed:
    means: GPU sharing is not installed.
    fix: Run hami.gpu.site.
    follows: [release-elsewhere]
  release-failed:
    means: Helm's last run failed.
    fix: Run hami.gpu.site.
  release-incomplete:
    means: Objects of the release were deleted.
    fix: Run hami.gpu.site.
    follows: [runtime-class-gone]
  release-edited:
    means: An object of the release was changed by hand.
    fix: Put what you need of the change in hami_values, then run `kubectl delete -n {namespace} {object}` and hami.gpu.site.
    is_warning: true
  openshift-off:
    means: The release has no SCC for the agent.
    fix: Run hami.gpu.site with no platform.openshift in hami_values.
    shows_as: &no-scc [SCC or SELinux init container missing after installation]
  selinux-off:
    means: The shim's files get no SELinux label, so confined pods cannot use them.
    fix: Run hami.gpu.site with selinux.enabled set to true in hami_values.
    texts: [SELinux is enforcing and the shim has no label]
    parts: [agent]
    shows_as: *no-scc
  image-pull-tls:
    means: The node does not trust the registry's certificate.
    fix: >-
      Add the registry's authority to the runtime on {node} (/etc/containerd/certs.d or /etc/containers/certs.d), or
      run hami.gpu.site with hami_image_registry and hami_kube_scheduler_image set to a registry that it trusts.
    texts: ["tls: failed to verify certificate", "x509: certificate signed by unknown authority"]
    is_pull: true
    parts: &pulling [agent, scheduler, simulator, hamis_mock, workload]
  image-pull-denied:
    means: The registry refuses the node's credentials.
    fix: Create a pull Secret in {namespace}. For our own pods, name it in global.imagePullSecrets and run hami.gpu.site.
    texts: [pull access denied, 401 Unauthorized, no basic auth credentials, authentication required]
    is_pull: true
    parts: *pulling
  image-pull-failing:
    means: An image cannot be pulled.
    fix: Correct the image's name, or push it. hami.gpu.site delivers our own image again.
    texts: *pull
    is_pull: true
    parts: *pulling

plugin:
  no-gpu-nodes:
    means: No node is chosen to serve GPUs.
    fix: Pass your inventory, label the GPU nodes, or set hami_simulate.
    follows: *node-down
  node-not-selected:
    means: A GPU node lacks a label that devicePlugin.nvidiaNodeSelector asks for.
    fix: "Label it. Helm adds your labels to gpu=on, unless you set `gpu: null`."
    shows_as: &agent-pending [Device-plugin Pods remain Pending]
  node-tainted:
    means: The agent does not tolerate a GPU node's taint.
    fix: Add it to devicePlugin.tolerations and run hami.gpu.site.
    shows_as: *agent-pending
  agent-unselected:
    means: A GPU node has lost the label that brings the agent.
    fix: Run hami.gpu.site.
    follows: [node-not-selected, no-gpu]
  node-left:
    means: A node that served GPUs is no longer selected.
    fix: >-
      Run `kubectl label node {node} --overwrite {labels}`. If it is meant to stay out, run
      `kubectl annotate node {node} hami.io/node-nvidia-register-`.
    is_warning: true
  rollout-unfinished:
    means: A rollout has the node out of service.
    fix: Unless it is still running, mend any earlier finding and run the same hami.gpu.rollout command again.
  upgrade-unfinished:
    means: An upgrade has begun and not ended, so nodes may be cordoned and hami.gpu.site refuses the cluster.
    fix: Unless it is still running, run hami.gpu.upgrade to finish it, or hami.gpu.rollback to go back.
    is_latent: true
  scc-denied:
    means: OpenShift admits no agent pod, as its account may use no SCC that allows it.
    fix: >-
      Run hami.gpu.site, which restores the SCC and its Role and RoleBinding. With an SCC of your own, check
      `oc adm policy who-can use scc NAME -n {namespace}`.
    follows: [release]
    shows_as: [Device-plugin Pods rejected by SCC admission, unable to validate against any security context constraint]
  agent-refused:
    means: The API server admits no agent pod.
    fix: Lift the policy or quota that the evidence names for the namespace {namespace}.
    follows: [release]
  agent-absent:
    means: A GPU node has no agent.
    fix: "`kubectl describe daemonset -n {namespace} hami-device-plugin` says why."
    follows: [runtime, release, node-tainted, rollout-unfinished]
  agent-pending:
    means: The agent's pod cannot be scheduled on its node.
    fix: Make room on {node}, or lower devicePlugin.resources and run hami.gpu.site.
    follows: [node-not-ready, node-tainted]
    shows_as: *agent-pending
  toolkit-not-validated:
    means: The agent waits for the GPU Operator's toolkit-ready file.
    fix: >-
      Mend the Operator's validator on {node}. If nothing writes that file, run hami.gpu.site with
      devicePlugin.gpuOperatorToolkitReady.enabled set to false.
    follows: *below-release
    shows_as: &agent-init [Device-plugin Pod remains in Init]
  selinux-relabel-failed:
    means: The agent's files cannot be given their SELinux label.
    fix: Check that devicePlugin.libPath is on a filesystem with labels and that selinux.type exists. Leave SELinux on.
    follows: *node-down
    shows_as: *agent-init
  simulator-failing:
    means: The simulator is not ready.
    fix: *read-log
    follows: [driver, runtime, release]
  mock-not-advertised:
    means: HAMi's mock plugin advertises nothing until the node already has capacity and a registration.
    fix: Remove it, and run hami.gpu.site with hami_simulate=true, which needs neither.
    shows_as: [device NVIDIA is unhealthy on this node]
  plugin-node-name:
    means: HAMi's plugin and its chart disagree about NodeName and NODE_NAME.
    fix: Migrate with hami.gpu.upgrade, or give the chart and the image the same version.
  plugin-no-driver:
    means: The device plugin finds no driver.
    fix: >-
      If {node} has no GPU, run `kubectl label node {node} gpu-`. Otherwise get nvidia-smi working there and run
      hami.gpu.site. HAMi's own plugin also needs devicePlugin.runtimeClassName=nvidia.
    texts: [Incompatible strategy detected auto, invalid device discovery strategy, waiting for the driver]
    parts: [agent, other_plugin]
    follows: [driver, runtime, cdi, operator, simulator-failing]
  cards-unusable:
    means: The agent can offer none of the node's cards.
    fix: For cards in MIG mode, set devicePlugin.migStrategy to mixed and run hami.gpu.site. `single` is not supported.
    texts: [cards can be offered]
    parts: [agent]
    follows: [driver]
  agent-failing:
    means: The agent is not ready.
    fix: *read-log
    follows: [driver, runtime, cdi, operator, release, simulator-failing]
  two-plugins:
    means: Two device plugins offer the same resource, and the last to register wins.
    fix: >-
      Stop the other on {node}. Under the GPU Operator, run
      `kubectl label node {node} --overwrite nvidia.com/gpu.deploy.device-plugin=false`. Then delete the agent's pod there.
  plugin-in-use:
    means: The GPU Operator's device plugin serves pods on a node that is meant for the agent.
    fix: Move those pods away, or migrate node by node with hami.gpu.upgrade, then hami.gpu.rollout.
  other-plugin:
    means: Another device plugin serves a node that is meant for the agent.
    fix: Move its GPU pods away and stop it there, or leave the node to it.
    follows: [runtime, release-incomplete, node-not-selected, node-tainted, agent-unselected, rollout-unfinished, agent-absent]
  agent-outdated:
    means: Some nodes still run an earlier agent.
    fix: Wait for the update. If an upgrade was interrupted, run hami.gpu.upgrade again.
    is_warning: true
  cards-unregistered:
    means: The scheduler has not been told of the node's cards.
    fix: &restart-agent >-
      Restart the agent, which leaves running pods alone: `kubectl delete pod -n {namespace}
      -l app.kubernetes.io/component=hami-device-plugin --field-selector spec.nodeName={node}`.
    follows: &below-cards [driver, runtime-unusable, node-not-ready, two-plugins]
  cards-differ:
    means: The scheduler and NVML disagree about the node's cards.
    fix: *restart-agent
    follows: *below-cards
  allocatable-differs:
    means: The kubelet and the scheduler disagree about the node's slots.
    fix: *restart-agent
    follows: *below-cards
    shows_as: [The node offers no nvidia.com/gpu or only as many as it has cards]
  split-differs:
    means: A node does not use the configured split count.
    fix: *restart-agent
  card-unoffered:
    means: A card stands idle, because it is in MIG mode or came after the agent started.
    fix: For MIG, set devicePlugin.migStrategy to mixed and run hami.gpu.site. Otherwise delete the agent's pod on {node}.
    is_warning: true
  npu-hccn:
    means: The NPUs' HCCN addresses are not configured.
    fix: Configure the device IPs of {node}; with spec.hccnBootstrap.enabled, read the logs of ds/hccn-bootstrap.
    texts: [get device ip failed, hccn.conf]
    parts: [npu_plugin]
    follows: [driver]
    shows_as: &no-npus [Node does not show NPU allocatable resources]
  npu-plugin-absent:
    means: The Ascend device plugin is off, or does not select the node.
    fix: Turn on the device plugin in the NPU Operator's policy.
    follows: *host
    shows_as: *no-npus
  npu-plugin-failing:
    means: The Ascend device plugin is not ready.
    fix: *read-log
    follows: [driver, runtime, npu-hccn]
  npu-not-allocatable:
    means: The Ascend device plugin reports no healthy chip.
    fix: Wait for an upgrade or recovery to end. Otherwise see `npu-smi info` on {node}, and drain and reboot it.
    follows: [driver, runtime, npu-reboot-stuck, npu-hccn, npu-plugin-failing]
    shows_as: *no-npus

scheduler:
  scheduler-skew:
    means: Our kube-scheduler is newer than the cluster, or more than one minor version older.
    fix: &derive-version Run hami.gpu.site with no tag in hami_kube_scheduler_image or scheduler.kubeScheduler.image.
  scheduler-behind:
    means: Our kube-scheduler was left behind by a cluster upgrade.
    fix: *derive-version
    is_warning: true
  scheduler-failing:
    means: A pod of the scheduler is not ready.
    fix: Mend what `kubectl describe pod -n {namespace} {pod}` and its log report.
    follows: [runtime-unusable, node-not-ready, release, scheduler-skew]
  scheduler-down:
    means: No scheduler is ready, so no GPU pod is admitted or placed.
    fix: Run `kubectl scale deployment -n {namespace} hami-scheduler --replicas={replicas}`, and read its pods' events.
    follows: [release, scheduler-failing]
  scheduler-leaderless:
    means: No scheduler leads, so no GPU pod is placed.
    fix: &restart-scheduler Run `kubectl rollout restart deployment -n {namespace} hami-scheduler`.
    follows: [release, scheduler-failing]
  grant-without-pod:
    means: The scheduler keeps room for a pod that is gone.
    fix: *restart-scheduler
  card-overcommitted:
    means: A card's grants add up to more than it offers.
    fix: Delete one of these pods, or raise the split count or the scaling that was lowered under them.

webhook:
  certificate-expired:
    means: The webhook's certificate has expired.
    fix: &renew >-
      Its issuer has stopped: see the scheduler's log, or cert-manager's or the service CA's if they issue it. Then
      run `kubectl delete secret -n {namespace} hami-scheduler-tls` and hami.gpu.site.
    follows: [scheduler-down]
  certificate-expiring:
    means: The webhook's certificate will soon expire.
    fix: *renew
    is_warning: true
  webhook-untrusted:
    means: The API server does not trust the webhook's certificate.
    fix: Run `kubectl delete mutatingwebhookconfiguration hami-webhook`, then hami.gpu.site.
    follows: [release-incomplete, scheduler-down, certificate-expired]
  webhook-failing:
    means: GPU pods are refused, as the API server gets no good answer from the webhook.
    fix: >-
      Let the API server reach port 9443 of the scheduler's pods: check firewalls, NetworkPolicies and
      `kubectl describe service -n {namespace} hami-webhook`. If the Service was edited, delete it and run hami.gpu.site.
    follows: [runtime-class-gone, release-incomplete, scheduler-down]
    shows_as: [failed calling webhook "vgpu.hami.io"]
  webhook-bypassed:
    means: GPU pods pass the webhook unchanged, and go to the default scheduler.
    fix: >-
      Run `kubectl label namespace {namespace} hami.io/webhook-`. If it had no such label, run
      `kubectl delete mutatingwebhookconfiguration hami-webhook`, then hami.gpu.site.
    follows: [release-incomplete]

pod:
  pod-not-found:
    means: hami_pod names no pod.
    fix: If its controller cannot create it, `kubectl events -n {namespace} --types=Warning` says why.
  pod-invalid:
    means: The pod's GPU request cannot be served as written.
    fix: Correct it as the evidence says, and create the pod again.
    is_warning: true
  pod-missed-webhook:
    means: The pod was created without the webhook, and no node has what it asks the default scheduler for.
    fix: >-
      Create it again (`kubectl delete pod -n {namespace} {pod}`), in a namespace without the label
      hami.io/webhook=ignore, or name our scheduler in its schedulerName.
    is_warning: true
    shows_as: [Insufficient nvidia.com/gpumem, &incomplete GPU sharing workload does not complete]
  pod-unnoticed:
    means: No scheduler has taken up the pod.
    fix: Remove its schedulerName, or start the scheduler that it names.
    follows: [release, scheduler]
    is_warning: true
  pod-over-quota:
    means: The pod would exceed its namespace's GPU quota.
    fix: Ask for less, end another pod in {namespace}, or raise the quota.
    is_warning: true
  pod-no-room:
    means: No card that the pod may use has room for it.
    fix: Ask for no more than fits, relax its choice of cards, or wait for a tenant to end.
    follows: [driver, runtime, cdi, operator, plugin]
    is_warning: true
    shows_as: [CardInsufficientMemory, *incomplete]
  pod-unschedulable:
    means: The pod fits no node, for a reason other than GPUs.
    fix: Correct its node selector, tolerations, volumes or other requests, as the evidence says.
    is_warning: true
  pod-ungranted:
    means: The pod came to its node past our scheduler.
    fix: Create it again, with a nodeSelector in place of nodeName, no schedulerName, and in a namespace that the webhook sees.
    is_warning: true
    shows_as: [UnexpectedAdmissionError, A task with nodeName is not scheduled]
  pod-outlived-plugin:
    means: After a reboot, the kubelet failed the pod before the agent had registered.
    fix: Run `kubectl delete pod -n {namespace} {pod}`. hami.gpu.rollout drains a node before it reboots it.
    is_warning: true
    shows_as: [UnexpectedAdmissionError]
  pod-rejected:
    means: The node refused to give the pod its devices.
    fix: &again Create the pod again, after `kubectl delete pod -n {namespace} {pod}`.
    texts: [GpuGrantMismatch]
    parts: [workload]
    is_warning: true
  pod-no-driver:
    means: The container started without the driver's libraries.
    fix: Give the container nvidia.com/gpu and no runtimeClassName of its own, run hami.gpu.site, and create the pod again.
    texts:
      - "libcuda.so.1: cannot open shared object file"
      - "libnvidia-ml.so.1: cannot open shared object file"
      - 'exec: "nvidia-smi": executable file not found'
    parts: [workload]
    follows: *below-cdi
    is_warning: true
  pod-driver-too-old:
    means: The image needs a newer driver than the node has.
    fix: Use an image built for an older CUDA, or upgrade the driver with hami.gpu.rollout.
    texts: [CUDA driver version is insufficient, "unsatisfied condition: cuda", NVIDIA driver on your system is too old]
    parts: [workload]
    is_warning: true
    shows_as: [*incomplete]
  pod-hook-failing:
    means: One of NVIDIA's hooks stopped the container from starting.
    fix: Mend what the hook reports in the evidence, on {node}, and create the pod again.
    texts: ["nvidia-container-cli:", error running hook, error running createContainer hook]
    parts: [workload]
    follows: *below-cdi
    is_warning: true
  pod-files-denied:
    means: The container may not use the shim's files.
    fix: Run hami.gpu.site with selinux.enabled set to true, and create the pod again. Leave SELinux on.
    texts:
      - "which holds the GPU accounts: Permission denied"
      - "/usr/local/vgpu/limits: Permission denied"
      - "libvgpu.so' from /etc/ld.so.preload cannot be preloaded"
    parts: [workload]
    follows: [selinux-off, selinux-relabel-failed]
    is_warning: true
    shows_as: [Workload cannot access HAMi shared files]
  pod-devices-revoked:
    means: The container lost its devices when systemd reloaded.
    fix: Create the pod again, with nvidia.com/gpu in its limits, so that the runtime knows of its devices.
    texts: ["Failed to initialize NVML: Unknown Error"]
    parts: [workload]
    is_warning: true
  pod-out-of-memory:
    means: The pod ran into its GPU memory limit.
    fix: Raise nvidia.com/gpumem. Each process needs up to 530 MiB for its context.
    texts: ["libvgpu: refused", CUDA_ERROR_OUT_OF_MEMORY, CUDA out of memory]
    parts: [workload]
    is_warning: true
  pod-failing:
    means: The pod is not running, for no reason that concerns GPUs.
    fix: See `kubectl describe pod -n {namespace} {pod}` and its log.
    is_warning: true
  pod-not-injected:
    means: The pod did not get the simulated driver.
    fix: >-
      Drop the annotation or the exclusion that the evidence names. Otherwise it started while the simulator was away:
      create it again.
    follows: [runtime, simulator-failing]
    is_warning: true
    shows_as: [A pod gets no mock GPUs even though NRI is enabled]
  pod-no-card:
    means: The container holds a grant and sees no card.
    fix: Create the pod again, with no runtimeClassName of its own.
    follows: *below-cdi
    is_warning: true
    shows_as: [A workload requests a GPU but cannot see one, nvidia-container-runtime is not the default runtime]
  pod-asks-nothing:
    means: The pod asks for no card, so it is given none.
    fix: Add nvidia.com/gpu to its container's resources.limits.
    is_warning: true
  pod-control-disabled:
    means: The pod has lifted its own limits.
    fix: Remove the variable, or run `kubectl label namespace {namespace} hami.io/trusted-`, and create the pod again.
    is_warning: true
    shows_as: [&unenforced GPU memory limit not enforced, CUDA_DISABLE_CONTROL=true]
  pod-shim-lost:
    means: The pod's files were removed from the node, so its new processes have no limit.
    fix: *again
    is_warning: true
    shows_as: [*unenforced]
  pod-nested:
    means: The pod starts containers of its own, which do not inherit the shim.
    fix: Run the GPU work as a pod, or mount /etc/ld.so.preload and /usr/local/vgpu into the inner containers.
    is_warning: true
    shows_as: [*unenforced, Docker-in-Docker]
  pod-unlimited:
    means: A program reaches the driver past the shim.
    fix: Link it dynamically against glibc and run it outside any chroot, or give the pod whole cards.
    is_warning: true
    shows_as: [*unenforced]
  pod-overuse:
    means: By NVML's measure, the pod holds more memory than it was granted.
    fix: Raise its nvidia.com/gpumem, or stop it from going around the shim.
    is_warning: true
    shows_as: [*unenforced, Direct driver API usage]
  pod-whole-cards:
    means: The pod runs under another device plugin, with no limit.
    fix: Create it again with nvidia.com/gpumem, which sends it to a node that shares its cards.
    is_warning: true
    shows_as: [*unenforced]
  pod-video:
    means: The limits do not cover video encoding and decoding.
    fix: Give the pod whole cards if its video work must not disturb its neighbours.
    is_warning: true
    shows_as: [Video codec processing]
  pod-sees-cards:
    means: A container that asked for no card has some.
    fix: Run hami.gpu.site, which hides cards from such containers, and create the pod again.
    is_warning: true
    shows_as: [All GPUs on the host are exposed to a container that requests none]
  limit-misplaced:
    means: A GPU limit is written where it has no effect.
    fix: Move it to the container's resources.limits.
    is_warning: true
    shows_as: [*unenforced]
  quota-key-unknown:
    means: A quota has a GPU key that matches nothing.
    fix: Write limits.nvidia.com/gpu, limits.nvidia.com/gpumem or limits.nvidia.com/gpucores.
    is_warning: true
  npu-resource-unknown:
    means: The pod asks for an NPU resource that no node has.
    fix: Use a name that the nodes offer.
    follows: [driver, runtime, plugin]
    is_warning: true
    shows_as: &npu-pending [NPU pod is Pending]
  npu-exhausted:
    means: All NPUs are allocated.
    fix: Ask for fewer, or wait for a pod to end.
    follows: [driver, runtime, plugin]
    is_warning: true
    shows_as: *npu-pending
  npu-quota-full:
    means: A namespace has used up its NPU quota.
    fix: End one of its pods, or raise the quota.
    is_warning: true
    shows_as: *npu-pending
  npu-pod-no-class:
    means: The NPU Operator's webhook did not give the pod its RuntimeClass.
    fix: "Turn that webhook on and create the pod again, or set `runtimeClassName: ascend` yourself."
    is_warning: true
    shows_as: &npu-blind [Pod runs but cannot see NPU devices]
  npu-pod-no-device:
    means: The container was given no NPU device.
    fix: Read the logs of the Ascend device plugin and of ascend-runtime-containerd on {node}, then create the pod again.
    follows: *host
    is_warning: true
    shows_as: *npu-blind
