- name: Change the runtime's configuration and restart the server
  hami.gpu.runtime_change:
    change: "{{ __hami_change }}"
  throttle: 1
