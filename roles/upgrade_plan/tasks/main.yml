- name: Check the site and plan the upgrade
  hami.gpu.upgrade_plan:
  register: __hami_preflight
