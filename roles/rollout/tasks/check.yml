- name: Look at the changed host
  ansible.builtin.import_tasks: look.yml

- name: Decide on a reboot
  hami.gpu.rollout_node:
    step: decide_reboot
    look: "{{ __hami_look }}"
  register: __hami_reboot
  when: __hami_asked.uses_ssh

- name: Reboot if needed
  when: __hami_reboot.reboots | default(false)
  block:
    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: "{{ __hami_asked.change_timeout }}"
      ignore_unreachable: true

    - name: Wait for the driver
      hami.gpu.driver_state:
        patience: "{{ __hami_reboot.patience }}"
      ignore_unreachable: true
      register: __hami_rebooted

- name: Run the smoke Job, then uncordon
  hami.gpu.rollout_node:
    step: check
    look: "{{ __hami_rebooted if __hami_reboot.reboots | default(false) else __hami_look }}"
