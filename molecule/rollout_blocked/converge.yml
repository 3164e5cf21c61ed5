- name: Stop before any cordon
  hosts: localhost
  gather_facts: false
  vars:
    ours: {hami_rollout_tasks: "{{ playbook_dir }}/../shared/tasks/drained.yml"}
    cases:
      - {asked: {hami_rollout_until: "6:00"}, says: "hami_rollout_until is '6:00', which cannot be read"}
      - {asked: {hami_rollout_nodes: [worker-1, worker-9]}, says: "hami_rollout_nodes names 'worker-9'"}
      - {asked: {hami_rollout_nodes: ["{{ tenant.stdout }}"]}, says: "blocked - the disruption budget default/model"}
  tasks:
    - name: Start a tenant
      ansible.builtin.import_tasks: ../shared/tasks/tenant.yml

    - name: Forbid its disruption
      ansible.builtin.command: kubectl {{ item }}
      loop:
        - create poddisruptionbudget model --selector app=model --min-available 1
        - label poddisruptionbudget model app=model
        - wait poddisruptionbudget/model --for jsonpath={.status.currentHealthy}=1 --timeout 120s
      changed_when: true

    - name: Try each case
      ansible.builtin.include_tasks: tasks/refused.yml
      loop: "{{ cases }}"
      loop_control: {loop_var: case}

- name: Bypass the budget when told to, for a change that fails
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run
      ansible.builtin.import_tasks: ../shared/tasks/rollout.yml
      vars:
        asked:
          hami_rollout_tasks: "{{ playbook_dir }}/tasks/broken.yml"
          hami_rollout_undo_tasks: "{{ playbook_dir }}/tasks/undo.yml"
          hami_rollout_ignore_budgets: true
          hami_rollout_nodes: "{{ [tenant.stdout] + groups.gpu_nodes }}"

    - name: Check that the canary was rolled back and is in service, and that the task's message is not on the node
      ansible.builtin.assert:
        that:
          - run.rc != 0
          - said is search('The task "Fetch the driver" failed. It was rolled back. It passes its checks')
          - said is search('0 done, 1 failed, 1 left')
          - cordoned == []
          - "'hunter2' not in listing.stdout"
        fail_msg: "{{ run.stdout_lines + run.stderr_lines }}"
