- name: Take the runtimes back to how they were before the installation
  hosts: gpu_nodes
  gather_facts: false
  become: true
  tasks:
    - name: Read the site record
      ansible.builtin.command: kubectl get configmap hami-site-record -n hami-system -o 'jsonpath={.data.record\.json}'
      delegate_to: localhost
      become: false
      changed_when: false
      register: record

    - name: Pick this node's edits
      ansible.builtin.set_fact:
        edits: >-
          {{ (record.stdout | from_json).changes | selectattr('kind', 'eq', 'file')
             | selectattr('node', 'eq', inventory_hostname) }}

    - name: Read the file as it was
      ansible.builtin.slurp:
        path: "{{ edits[0].backup }}"
      register: original

    - name: Undo the edits
      ansible.builtin.include_role:
        name: hami.gpu.runtime
        tasks_from: undo
      vars:
        __hami_undo: "{{ edits }}"

    - name: Read the file as it is
      ansible.builtin.slurp:
        path: /etc/containerd/config.toml
      register: undone

    - name: Check that no byte of ours is left
      ansible.builtin.assert:
        that:
          - undone.content == original.content
          - __hami_undone.kept == []

    - name: Keep a copy to compare with
      ansible.builtin.copy:
        src: /etc/containerd/config.toml
        dest: /run/containerd-before.toml
        remote_src: true
        mode: "0600"

- name: Make the first node's containerd unable to start with the handler
  hosts: gpu_nodes[0]
  gather_facts: false
  become: true
  tasks:
    - name: Add a condition to its service
      ansible.builtin.copy:
        dest: /run/systemd/system/containerd.service.d/
        src: refuse.conf
        mode: "0644"

    - name: Have systemd read it
      ansible.builtin.systemd_service:
        daemon_reload: true
