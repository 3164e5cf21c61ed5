# Needs a lab on which `site` has run, and leaves it so.
scenario:
  test_sequence: [prepare, converge, verify, cleanup]
