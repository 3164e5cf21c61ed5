- name: Let containerd start again
  hosts: gpu_nodes
  gather_facts: false
  become: true
  tasks:
    - name: Remove the condition and the copy
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: [/run/systemd/system/containerd.service.d/refuse.conf, /run/containerd-before.toml]

    - name: Have systemd forget the condition
      ansible.builtin.systemd_service:
        daemon_reload: true

- name: Converge, now that the cause is gone
  ansible.builtin.import_playbook: hami.gpu.site
