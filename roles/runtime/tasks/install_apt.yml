- name: Add NVIDIA's repository
  when: __hami_change.packages.repository != ""
  block:
    - name: Make the folder for its key
      ansible.builtin.file:
        path: "{{ __hami_change.packages.files.key | dirname }}"
        state: directory
        mode: "0755"

    - name: Fetch its key
      ansible.builtin.get_url:
        url: "{{ __hami_change.packages.repository }}/gpgkey"
        dest: "{{ __hami_change.packages.files.key }}"
        mode: "0644"
      when: not ansible_check_mode

    - name: Name it to apt
      ansible.builtin.copy:
        dest: "{{ __hami_change.packages.files.source }}"
        content: |
          deb [signed-by={{ __hami_change.packages.files.key }}] {{ __hami_change.packages.repository }}/stable/deb/$(ARCH) /
        mode: "0644"
      diff: false  # A mirror's address can hold a password.

- name: Install the packages
  ansible.builtin.apt:
    name: "{{ __hami_change.packages.names }}"
    update_cache: true
    install_recommends: false
  when: not ansible_check_mode  # Until the repository is there, apt does not know them.
