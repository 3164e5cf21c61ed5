# tests/cluster/test_upgrade.py installs EARLIER_IMAGE, and names in BAD_IMAGE one whose shim holds no limit.
scenario:
  test_sequence: [converge]
