- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run a workload in a restricted project, and read who was admitted how
      ansible.builtin.command: kubectl {{ item }}
      loop:
        - create -f {{ playbook_dir }}/files/workload.yaml
        - wait -n team --for=condition=complete --timeout=180s job/slice
        - logs -n team job/slice
        - get pods -n hami-system -o jsonpath='{.items[*].metadata.annotations.openshift\.io/scc}'
        - get clusterpolicy cluster-policy -o jsonpath='{.spec.devicePlugin.enabled}'
      register: answers
      changed_when: false

    - name: Check the UID, the limit, the SCCs and the policy
      ansible.builtin.assert:
        that:
          - answers.results[2].stdout_lines == ['1000730000', '1024 MiB']
          - answers.results[3].stdout.split() | sort == ['hami-device-plugin'] * 2 + ['restricted-v2'] * 2
          - answers.results[4].stdout == 'false'
