# Needs a lab on which `site` has run, and leaves it so.
scenario:
  # Without destroy, molecule would remember an earlier lab as prepared.
  test_sequence: [destroy, prepare, converge, verify, cleanup]
