- name: Write the bundle
  hami.gpu.site_bundle:
  register: __hami_bundle
