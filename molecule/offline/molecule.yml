# On an untouched lab. The bundle stays in the lab's own folder, and goes with it.
scenario:
  # Without destroy, molecule would remember an earlier lab as prepared.
  test_sequence: [destroy, prepare, converge, idempotence, verify, cleanup]
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${ANSIBLE_INVENTORY}
        - --extra-vars=hami_bundle=/var/lib/hami-lab/bundle.tar
        - --extra-vars=hami_image_registry=
