- name: Replace the release
  hami.gpu.upgrade_release:
    upgrade: "{{ __hami_preflight.upgrade }}"
    chart_digest: "{{ __hami_preflight.plan.release.chart_digest }}"
