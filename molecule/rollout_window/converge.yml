- name: Run out of time, and resume
  hosts: localhost
  gather_facts: false
  vars:
    ours: {hami_rollout_tasks: "{{ playbook_dir }}/tasks/slow.yml"}
  tasks:
    - name: Run in a short window
      ansible.builtin.import_tasks: ../shared/tasks/rollout.yml
      vars:
        asked: "{{ ours | combine({'hami_rollout_until': '20s'}) }}"

    - name: Check that the second node was not begun
      ansible.builtin.assert:
        that:
          - run.rc == 0
          - said is search('1 done, 0 failed, 1 left for the next window')
          - said is search('worker-2 left - the window')
          - "'hami.io/rollout' not in nodes['worker-2'].metadata.annotations"
          - cordoned == []
        fail_msg: "{{ run.stdout_lines + run.stderr_lines }}"

    - name: Run in the next window
      ansible.builtin.import_tasks: ../shared/tasks/rollout.yml
      vars:
        asked: "{{ ours }}"

    - name: Check that it did only the second node
      ansible.builtin.assert:
        that:
          - run.rc == 0
          - said is search('worker-1 done - before this run')
          - said is search('2 done, 0 failed, 0 left')
          - cordoned == []
        fail_msg: "{{ run.stdout_lines + run.stderr_lines }}"
