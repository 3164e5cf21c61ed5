namespace: hami
name: gpu
version: 0.1.0
description: Installs and operates GPU sharing on Kubernetes, with HAMi's pod API
readme: README.md
authors: [The hami.gpu maintainers]
license: [Apache-2.0]
tags: [infrastructure, kubernetes, gpu, nvidia]
repository: ""
dependencies: {}
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*.tar"
  # What the manual's commands leave in a checkout, and ansible-builder by default.
  - context
  - hami-report
  - my-site.yml
  - snapshot.json
  # The rest serves only development.
  - "*/__pycache__"
  - Makefile
  - ansible.cfg
  - benchmarks
  - build
  - collections
  - lab
  - molecule
  - pyproject.toml
  - scripts
  - tests
