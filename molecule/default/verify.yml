- name: Verify the nodes
  hosts: gpu_nodes
  gather_facts: false
  tasks:
    - name: Ask containerd for its configuration
      ansible.builtin.command: containerd config dump
      changed_when: false
      register: dump

    - name: Check that it has the handler and keeps its default runtime and the site's settings
      ansible.builtin.assert:
        that:
          - dump.stdout is search('BinaryName = ./usr/bin/nvidia-container-runtime.')
          - dump.stdout is search('default_runtime_name = .runc.')
          - dump.stdout is search('restrict_oom_score_adj = true')

- name: Verify GPU sharing
  hosts: localhost
  gather_facts: false
  roles:
    - hami.gpu.smoke
  post_tasks:
    - name: Check that no node was skipped
      ansible.builtin.assert:
        that:
          - __hami_smoke.nodes | selectattr('status', 'eq', 'passed') | map(attribute='node') | sort == groups.gpu_nodes | sort
