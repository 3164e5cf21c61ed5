- name: Verify the nodes
  hosts: gpu_nodes
  gather_facts: false
  tasks:
    - name: Ask containerd for its configuration
      ansible.builtin.command: containerd config dump
      changed_when: false
      register: dump

    - name: Look for our folders
      ansible.builtin.find:
        paths: [/usr/local, /var/lib]
        patterns: [vgpu, hami]
        file_type: any
      register: folders

    - name: Check that nothing of ours is left, and that the site's settings are
      ansible.builtin.assert:
        that:
          - dump.stdout is not search('nvidia')
          - dump.stdout is search('restrict_oom_score_adj = true')
          - folders.files == []

- name: Verify the cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the nodes and the namespaces
      ansible.builtin.command: kubectl get nodes,namespaces --output json
      changed_when: false
      register: objects

    - name: Check that they name nothing of ours
      ansible.builtin.assert:
        that:
          - objects.stdout is not search('hami[.]io/|hami-system|nvidia.com/gpu|"gpu"')
