- name: Check the site and plan the changes
  hami.gpu.site_plan:
  register: __hami_preflight
