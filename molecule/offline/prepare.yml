- name: Make the bundle
  ansible.builtin.import_playbook: hami.gpu.bundle

- name: Take away the only source of images and wheels
  hosts: control_plane
  gather_facts: false
  tasks:
    - name: Stop the registry and the package index
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: stopped
      loop: [docker-registry, lab-wheels]
