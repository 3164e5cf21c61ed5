- name: Replace the release
  hami.gpu.upgrade_release:
    upgrade: "{{ __hami_preflight.upgrade }}"
    release: "{{ __hami_preflight.plan.release }}"
