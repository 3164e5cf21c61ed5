- name: Check that it is complete
  ansible.builtin.import_playbook: ../shared/converged.yml
