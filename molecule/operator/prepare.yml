- name: Start the Operator's stand-in
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run its controller
      ansible.builtin.command:
        argv: [python, -m, tests.stand_ins.gpu_operator]
        chdir: "{{ playbook_dir }}/../.."
      environment: {PYTHONPATH: "collections:runtime"}
      async: 1200
      poll: 0
      changed_when: true

- name: Leave the nodes as the Operator's driver and toolkit containers do
  hosts: gpu_nodes
  gather_facts: false
  tasks:
    - name: Move the driver and the toolkit, and configure containerd
      ansible.builtin.script: operands.sh
      changed_when: true

- name: Create the policy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply it once its CRD is served
      ansible.builtin.command: kubectl apply -f {{ playbook_dir }}/files/policy.yaml
      register: applied
      until: applied is succeeded
      retries: 60
      delay: 1
      changed_when: true

    - name: Wait until NVIDIA's plugin offers the cards
      ansible.builtin.command: >-
        kubectl wait --timeout=240s node/{{ item.key }} --for=jsonpath='{.status.allocatable.nvidia\.com/gpu}'={{ item.value }}
      loop: "{{ {'worker-1': 2, 'worker-2': 3} | dict2items }}"
      changed_when: false
