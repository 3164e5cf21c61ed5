- name: Go back
  hami.gpu.upgrade_back:
