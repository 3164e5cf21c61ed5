- name: Check that it is complete
  ansible.builtin.import_playbook: ../shared/converged.yml
  vars:
    hami_values: "{{ lookup('env', 'SITE_VALUES') | from_json }}"
