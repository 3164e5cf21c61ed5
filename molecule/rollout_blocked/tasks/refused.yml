- name: Run
  ansible.builtin.import_tasks: ../../shared/tasks/rollout.yml
  vars:
    asked: "{{ ours | combine(case.asked) }}"

- name: Check that it failed, said why, and touched no node
  ansible.builtin.assert:
    that:
      - run.rc != 0
      - case.says in said
      - cordoned == []
      - "'hami.io/rollout' not in listing.stdout"
    fail_msg: "{{ run.stdout_lines + run.stderr_lines }}"
