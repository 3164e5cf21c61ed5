- name: Verify the nodes
  hosts: gpu_nodes
  gather_facts: false
  tasks:
    - name: Check that the Operator's containerd configuration was left alone
      ansible.builtin.command: sha256sum --check /run/nvidia/config.sha256
      changed_when: false

    - name: Check that the CDI spec takes the driver from the Operator's container
      ansible.builtin.command: grep -q /run/nvidia/driver/usr/ /var/run/cdi/k8s.device-plugin.nvidia.com-gpu.json
      changed_when: false

- name: Verify the cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Look for NVIDIA's plugin
      ansible.builtin.command: kubectl get pods -n gpu-operator -o name
      register: stock
      changed_when: false
      failed_when: stock.rc != 0 or stock.stdout != ""

    - name: Try to bring it back beside our agent
      hami.gpu.cluster_policy: {device_plugin: true, nodes: [worker-1]}
      register: refused
      failed_when: "'two plugins must not share a node' not in refused.msg | default('')"

    - name: Leave CDI twice, and return to it
      hami.gpu.cluster_policy: {cdi: "{{ item }}"}
      loop: [false, false, true]
      register: switched

    - name: Check that only the switches counted
      ansible.builtin.assert:
        that: switched.results | map(attribute='changed') == [true, false, true]
