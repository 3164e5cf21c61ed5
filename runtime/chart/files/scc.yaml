# What the agent's pod needs from OpenShift, and no more. The chart and the module hami.gpu.scc both read this.
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
# It opens the cards, mounts the node's files and maps NVML's PIDs to pods.
allowPrivilegedContainer: true
allowPrivilegeEscalation: true
allowHostDirVolumePlugin: true
allowHostPID: true
volumes: [configMap, hostPath, projected]
runAsUser: {type: MustRunAs, uid: 0}
seLinuxContext: {type: RunAsAny}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
readOnlyRootFilesystem: false
allowHostIPC: false
allowHostNetwork: false
allowHostPorts: false
allowedCapabilities: []
defaultAddCapabilities: []
requiredDropCapabilities: []
# Never preferred to another SCC, and granted by a Role alone.
priority: 0
users: []
groups: []
