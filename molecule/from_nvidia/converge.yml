- name: Move the nodes that NVIDIA's plugin still serves
  ansible.builtin.import_playbook: hami.gpu.rollout
  vars:
    hami_rollout_change: take_over
    hami_values: "{{ lookup('env', 'SITE_VALUES') | from_json }}"
