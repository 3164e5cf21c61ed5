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
