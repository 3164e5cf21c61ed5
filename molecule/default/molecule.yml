scenario:
  test_sequence: [converge, idempotence, verify]
