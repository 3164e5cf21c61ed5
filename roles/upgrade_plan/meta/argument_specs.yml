argument_specs:
  main:
    short_description: Check and plan an upgrade or a migration, and take the maintenance lock
    description: Takes the place of hami.gpu.preflight, whose variables apply.
    options: {}
