# GPU Operator 26.7 with its driver and toolkit in containers. A stand-in plays its controller. Needs a fresh lab.
scenario:
  test_sequence: [prepare, converge, idempotence, verify]
