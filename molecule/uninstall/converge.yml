- name: Converge
  ansible.builtin.import_playbook: hami.gpu.uninstall
