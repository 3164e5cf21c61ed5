- name: Check that it is safe, and remove the release
  hami.gpu.uninstall_release:
  register: __hami_removal
