- name: Check the variables and take the lock
  hami.gpu.rollout_start:
  register: __hami_request
