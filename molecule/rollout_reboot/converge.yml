- name: Roll a change that needs a reboot out to a node with a GPU pod
  hosts: localhost
  gather_facts: false
  vars:
    asked: {hami_rollout_tasks: "{{ playbook_dir }}/tasks/driver.yml", hami_rollout_nodes: ["{{ node }}"]}
  tasks:
    - name: Start a tenant
      ansible.builtin.import_tasks: ../shared/tasks/tenant.yml

    - name: Choose its node
      ansible.builtin.set_fact:
        node: "{{ tenant.stdout }}"
        other: "{{ groups.gpu_nodes | reject('eq', tenant.stdout) | first }}"

    - name: Run in check mode
      ansible.builtin.import_tasks: ../shared/tasks/rollout.yml
      vars: {flags: [--check, --diff]}

    - name: Check that it named the batch and the pod, and touched nothing
      ansible.builtin.assert:
        that:
          - run.rc == 0
          - said is search('Canary. ' ~ node)
          - said is search('default/model-\S+ fits on ' ~ other)
          - "'hami.io/rollout' not in nodes[node].metadata.annotations"
        fail_msg: "{{ run.stdout_lines + run.stderr_lines }}"

    - name: Note the boot id
      ansible.builtin.set_fact:
        boot: "{{ nodes[node].status.nodeInfo.bootID }}"

    - name: Run
      ansible.builtin.import_tasks: ../shared/tasks/rollout.yml

    - name: Find the tenant again
      ansible.builtin.import_tasks: ../shared/tasks/tenant_node.yml

    - name: Check that the node rebooted and is back in service
      ansible.builtin.assert:
        that:
          - run.rc == 0
          - said is search(node ~ ' done .* smoke Job passed')
          - nodes[node].status.nodeInfo.bootID != boot
          - cordoned == []
          - tenant.stdout == other
        fail_msg: "{{ run.stdout_lines + run.stderr_lines }}"

    - name: Run again
      ansible.builtin.import_tasks: ../shared/tasks/rollout.yml

    - name: Check that nothing was left to do
      ansible.builtin.assert:
        that:
          - run.rc == 0
          - said is not search('changed=[1-9]')
        fail_msg: "{{ run.stdout_lines + run.stderr_lines }}"
