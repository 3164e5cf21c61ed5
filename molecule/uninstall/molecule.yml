# On a lab where site has run. Alone, it needs hami_uninstall_wait.
scenario:
  test_sequence: [converge, idempotence, verify]
