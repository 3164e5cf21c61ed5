# tests/cluster/test_migration.py runs a stand-in for NVIDIA's plugin, has moved worker-1, and checks the pods.
scenario:
  test_sequence: [converge, verify]
