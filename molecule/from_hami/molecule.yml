# tests/cluster/test_migration.py installs a stand-in for HAMi and starts a pod under it.
scenario:
  test_sequence: [converge, verify]
