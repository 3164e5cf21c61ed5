- name: Add NVIDIA's repository
  ansible.builtin.yum_repository:
    name: "{{ __hami_change.packages.files.source | basename | splitext | first }}"
    description: NVIDIA Container Toolkit
    baseurl: "{{ __hami_change.packages.repository }}/stable/rpm/$basearch"
    gpgkey: "{{ __hami_change.packages.repository }}/gpgkey"
    # As in NVIDIA's own file: the signature is on the index, which holds the packages' digests.
    repo_gpgcheck: true
    gpgcheck: false
  diff: false  # A mirror's address can hold a password.
  when: __hami_change.packages.repository != ""

- name: Install the packages
  ansible.builtin.dnf:
    name: "{{ __hami_change.packages.names }}"
  when: not ansible_check_mode  # Until the repository is there, dnf does not know them.
