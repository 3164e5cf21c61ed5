- name: Give the lab its images and wheels back
  hosts: control_plane
  gather_facts: false
  tasks:
    - name: Start the registry and the package index
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: started
      loop: [docker-registry, lab-wheels]
