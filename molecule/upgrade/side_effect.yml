- name: Go back
  ansible.builtin.import_playbook: hami.gpu.rollback
