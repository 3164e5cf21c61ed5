- name: Kill the controller in the middle of a change, and resume
  hosts: localhost
  gather_facts: false
  vars:
    asked: {hami_rollout_tasks: "{{ playbook_dir }}/tasks/fatal.yml", hami_rollout_nodes: [worker-2]}
  tasks:
    - name: Run until killed
      ansible.builtin.command:
        argv: [sh, -c, 'exec ansible-playbook hami.gpu.rollout -e "$0" -e controller=$$', "{{ asked | to_json }}"]
      changed_when: true
      register: killed
      failed_when: killed.rc != -9

    - name: Read the nodes
      ansible.builtin.import_tasks: ../shared/tasks/nodes.yml

    - name: Check that the node stays out of service
      ansible.builtin.assert:
        that: cordoned == ['worker-2']

    - name: Run again
      ansible.builtin.import_tasks: ../shared/tasks/rollout.yml

    - name: Check that it finished the node
      ansible.builtin.assert:
        that:
          - run.rc == 0
          - said is search('cordoned by an earlier run; resuming')
          - said is search('worker-2 done .* smoke Job passed')
          - "'hami.io/agent-paused' not in nodes['worker-2'].metadata.labels"
          - cordoned == []
        fail_msg: "{{ run.stdout_lines + run.stderr_lines }}"
