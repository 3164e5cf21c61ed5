- name: Install the GPU Operator
  ansible.builtin.import_playbook: ../operator/prepare.yml

- name: Start OpenShift's stand-in
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run its admission and service CA
      ansible.builtin.command:
        argv: [python, -m, tests.stand_ins.openshift]
        chdir: "{{ playbook_dir }}/../.."
      environment: {PYTHONPATH: "collections:runtime"}
      async: 1200
      poll: 0
      changed_when: true

    - name: Wait until it admits pods
      ansible.builtin.command: kubectl wait --for=create --timeout=120s mutatingwebhookconfiguration/scc
      changed_when: false
