- name: Leave half a change
  ansible.builtin.copy: {dest: /run/half-changed, content: "", mode: "0644"}

- name: Fetch the driver
  ansible.builtin.fail:
    msg: The password hunter2 was refused
