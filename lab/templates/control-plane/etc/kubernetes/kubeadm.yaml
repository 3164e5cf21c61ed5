---
# v1beta3 is the one version that kubeadm reads in every release from 1.30 to 1.34.
apiVersion: kubeadm.k8s.io/v1beta3
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: ${control_plane}
# The preflight wants the kernel's configuration, crictl and a CoreDNS image, none of which the lab has.
skipPhases: [preflight, addon/coredns]
---
apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
clusterName: hami-lab
kubernetesVersion: v${kubernetes_version}
imageRepository: ${registry}
featureGates:
  PublicKeysECDSA: true  # RSA keys take over a second to make
networking:
  podSubnet: ${pod_subnet}
  serviceSubnet: ${service_subnet}
etcd:
  local:
    imageTag: ${etcd_tag}
    extraArgs:
      unsafe-no-fsync: "true"
# With one replica an election only adds a wait, and a crash when a busy machine misses a renewal.
controllerManager:
  extraArgs:
    leader-elect: "false"
    # At the default rate its controllers take four seconds to start.
    kube-api-qps: "500"
    kube-api-burst: "1000"
    node-monitor-period: 1s
scheduler:
  extraArgs:
    leader-elect: "false"
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: ${cgroup_driver}
# By default a node tells of its cards up to ten seconds late, and nearly every scenario waits for that.
nodeStatusUpdateFrequency: 1s
nodeStatusReportFrequency: 5m
# The kernel, the swap and the disk are the host's.
protectKernelDefaults: true
failSwapOn: false
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard:
  nodefs.available: 0%
  nodefs.inodesFree: 0%
  imagefs.available: 0%
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
oomScoreAdj: 0
conntrack:
  maxPerCore: 0  # the table's size is the host's setting
