# tests/cluster/test_upgrade.py installs an earlier build, names it in EARLIER_IMAGE, and keeps GPU pods running.
scenario:
  test_sequence: [converge, side_effect, verify]
