argument_specs:
  main:
    short_description: Check the Ascend nodes' handler and RuntimeClass
    description: >-
      Runs on localhost, after hami.gpu.snapshot and this role's `look` have run on npu_nodes. Its `label` then sets
      the placement labels where NPU Feature Discovery cannot.
    options:
      hami_npu_namespace:
        description: The NPU Operator's namespace. A rollout runs its smoke Jobs there.
        type: str
        default: npu-operator
      hami_npu_smoke_image:
        description: The image in which the smoke Job runs the npu-smi that the runtime mounts. Empty means hami_image_base.
        type: str
        default: ""
  look:
    short_description: Look for a CDI specification on an Ascend node
    options: {}
  label:
    short_description: Set the placement labels where NPU Feature Discovery cannot
    options: {}
