- name: Converge from a kubeconfig alone
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run site twice
      ansible.builtin.command: ansible-playbook --inventory={{ playbook_dir }}/files/inventory.yaml hami.gpu.site
      loop: [first, second]
      register: runs
      changed_when: "'Changed: nothing' not in runs.stdout"

    - name: Check that the first turned the stock plugin off, and the second changed nothing
      ansible.builtin.assert:
        that:
          - runs.results | map(attribute='changed') == [true, false]
          - "'device plugin off for the whole cluster' in runs.results[0].stdout"
          - "'Smoke Job on worker-1, worker-2: Test PASSED' in runs.results[1].stdout"
