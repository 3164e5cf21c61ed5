# The step that gets this look fails for a host that is gone. Unlike a lost connection, a failure can be rescued.
- name: Look at the driver
  hami.gpu.driver_state:
  ignore_unreachable: true
  register: __hami_look
  when: __hami_asked.uses_ssh
