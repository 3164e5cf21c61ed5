- name: Restore the cluster and remove the site record
  hami.gpu.uninstall_finish:
    removal: "{{ __hami_removal }}"
  register: __hami_uninstall
