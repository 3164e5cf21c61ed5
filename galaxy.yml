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
  - hami-report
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
