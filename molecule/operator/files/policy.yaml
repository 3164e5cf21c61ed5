apiVersion: nvidia.com/v1
kind: ClusterPolicy
metadata:
  name: cluster-policy
  labels: {app.kubernetes.io/version: v26.7.0}
spec:
  cdi: {enabled: true}
  daemonsets: {}
  dcgm: {}
  dcgmExporter: {}
  devicePlugin: {enabled: true}
  driver: {enabled: true}
  gfd: {}
  nodeStatusExporter: {}
  operator: {}
  toolkit: {enabled: true}
