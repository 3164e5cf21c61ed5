argument_specs:
  main:
    short_description: Change the nodes a batch at a time, each one drained, within a maintenance window
    description: The playbook hami.gpu.rollout orders its parts. This one runs on localhost, and takes the lock.
    options:
      hami_rollout_change:
        description: What to change on each node. Unset means tasks if hami_rollout_tasks is set, and otherwise runtime.
        type: str
        choices: [runtime, tasks, gpu_operator, npu_operator, take_over, hand_back]
      hami_rollout_tasks:
        description: A file of your own tasks, run as root on each drained node.
        type: path
        default: ""
      hami_rollout_undo_tasks:
        description: A file of tasks that undo them, run on a node that fails.
        type: path
        default: ""
      hami_rollout_name:
        description: Nodes that are done under this name are not done again. Empty means a name derived from the change.
        type: str
        default: ""
      hami_rollout_nodes:
        description: The nodes to change, in order, by Kubernetes or inventory name. Empty means all.
        type: list
        elements: str
      hami_rollout_batch_size:
        description: How many nodes are out of service at once, after the canary.
        type: int
        default: 1
      hami_rollout_max_failures:
        description: No further node starts once more than this many have failed.
        type: int
        default: 0
      hami_rollout_until:
        description: The window's end, as a duration (90m) or a date and time with its zone. Empty means no end.
        type: str
        default: ""
      hami_rollout_reboot:
        description: Whether a host reboots after the change.
        type: str
        choices: [auto, always, never]
        default: auto
      hami_rollout_drain_timeout:
        description: Seconds to wait for disruption budgets, and again for a drain.
        type: int
        default: 600
      hami_rollout_change_timeout:
        description: Seconds to wait for a reboot, or for an operator's upgrade of one node.
        type: int
        default: 1800
      hami_rollout_ignore_budgets:
        description: Delete the pods that a disruption budget holds.
        type: bool
        default: false
      hami_rollout_evict_unmanaged:
        description: Also drain nodes with pods that nothing would recreate.
        type: bool
        default: false
      hami_rollout_delete_local_data:
        description: Also drain nodes with pods that keep emptyDir data on disk.
        type: bool
        default: false
  plan:
    short_description: Choose the nodes and their order, on localhost
    options: {}
  batch:
    short_description: Drain, change and check the nodes of one batch
    options: {}
  summary:
    short_description: Show what became of each node, and free the lock
    options: {}
