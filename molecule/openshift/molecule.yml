# OpenShift's style: SCC admission, a project's own UID, the service CA, and no SSH. Needs a fresh lab.
# Stand-ins play OpenShift and the GPU Operator. Only `prepare` reaches the nodes.
scenario:
  # Without destroy, molecule would remember an earlier lab as prepared.
  test_sequence: [destroy, prepare, converge, verify]
