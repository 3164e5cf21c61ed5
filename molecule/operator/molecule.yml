# GPU Operator 26.7 with its driver and toolkit in containers. A stand-in plays its controller. Needs a fresh lab.
scenario:
  # Without destroy, molecule would remember an earlier lab as prepared.
  test_sequence: [destroy, prepare, converge, idempotence, verify]
