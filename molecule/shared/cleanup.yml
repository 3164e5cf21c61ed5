- name: Leave the lab as it was
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the tenant and the rollout's state
      ansible.builtin.command: kubectl {{ item }}
      loop:
        - delete deployments,poddisruptionbudgets,pods -l app=model
        - annotate nodes --all hami.io/rollout-
      changed_when: true
