- name: Summary
  hami.gpu.site_summary:
    plan: "{{ __hami_preflight.plan }}"
    cards: "{{ __hami_ready.cards | default(0) }}"
    layouts: "{{ __hami_ready.layouts | default([]) }}"
    verdict: "{{ __hami_smoke.verdict | default('') }}"
