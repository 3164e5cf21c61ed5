- name: Take the half away
  ansible.builtin.file: {path: /run/half-changed, state: absent}
  register: undone
  failed_when: undone is not changed
