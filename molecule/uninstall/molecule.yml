# On a lab where site has run. Most of its time is the five minutes that kubelets remember a departed plugin.
scenario:
  test_sequence: [converge, idempotence, verify]
