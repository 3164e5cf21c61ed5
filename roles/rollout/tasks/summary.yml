- name: Show what became of each node
  hami.gpu.rollout_summary:
  register: __hami_outcome
