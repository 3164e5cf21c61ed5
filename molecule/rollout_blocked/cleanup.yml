- name: Clean up
  ansible.builtin.import_playbook: ../shared/cleanup.yml
