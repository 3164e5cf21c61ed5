# A run of its own, so that a scenario can expect it to fail. Takes `asked` and `flags`; gives `run` and `said`.
- name: Run hami.gpu.rollout
  ansible.builtin.command:
    argv: "{{ ['ansible-playbook', 'hami.gpu.rollout', '-e', asked | to_json] + flags | default([]) }}"
  environment: {ANSIBLE_FORCE_COLOR: "0"}
  changed_when: true
  failed_when: false
  register: run

- name: Keep its words
  ansible.builtin.set_fact:
    said: "{{ (run.stdout ~ run.stderr).split() | join(' ') }}"

- name: Read the nodes
  ansible.builtin.import_tasks: nodes.yml
