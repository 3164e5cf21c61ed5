argument_specs:
  main:
    short_description: Write a page that shows where the GPUs went, and its data as JSON and CSV
    description: Runs on localhost, after hami.gpu.examine has run on the nodes. Changes nothing there or in the cluster.
    options:
      hami_report_dir:
        description: The folder for the files. An earlier report there is replaced.
        type: path
        default: hami-report
      hami_report_sizes:
        description: >-
          The sizes of pod to count room for, each written like a container's limits.
          Empty means the cluster's commonest requests, 2 GiB, 8 GiB and a whole card.
        type: list
        elements: dict
      hami_report_seconds:
        description: How long the agents together may take to tell their use. 0 asks none.
        type: int
        default: 30
