# Every scenario runs on the shared lab: lab/run molecule test --scenario-name NAME
prerun: false
dependency:
  enabled: false
ansible:
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
  executor:
    args:
      ansible_playbook:
        - --inventory=${ANSIBLE_INVENTORY}
  cfg:
    connection:
      pipelining: true
    defaults:
      interpreter_python: auto_silent
