scenario:
  test_sequence: [converge, cleanup]
