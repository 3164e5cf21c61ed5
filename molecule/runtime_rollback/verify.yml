- name: Verify that every node is as it was
  hosts: gpu_nodes
  gather_facts: false
  become: true
  roles:
    - hami.gpu.snapshot
  tasks:
    - name: Compare the file with its copy
      ansible.builtin.command: cmp /etc/containerd/config.toml /run/containerd-before.toml
      changed_when: false

    - name: Check that the daemon answers, without the handler
      ansible.builtin.assert:
        that: __hami_node.snapshot.handlers | list == ['runc']

    - name: Wait until the cluster finds the node ready
      ansible.builtin.command: kubectl wait node {{ inventory_hostname }} --for=condition=Ready --timeout=120s
      delegate_to: localhost
      become: false
      changed_when: false
