__hami_asked: "{{ hostvars.localhost.__hami_request }}"
# The reason goes on the node, for anyone to read, and the message of a user's task can hold secrets.
__hami_reason: >-
  {{ ansible_failed_result.msg | default('See above')
     if ansible_failed_task.action is match('hami[.]gpu[.]|ansible[.]builtin[.]reboot')
     else 'The task "' ~ (ansible_failed_task.name or ansible_failed_task.action) ~ '" failed' }}
