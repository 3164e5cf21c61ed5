# An execution environment for AWX. docs/awx.md says how to build and use it.
version: 3

images:
  base_image:
    # ansible-builder needs dnf, and Fedora packages Helm.
    name: quay.io/fedora/fedora:44

dependencies:
  # Fedora's own Python is too new for this ansible-core.
  python_interpreter:
    package_system: python3.13
    python_path: /usr/bin/python3.13
  ansible_core:
    package_pip: ansible-core==2.19.15
  ansible_runner:
    package_pip: ansible-runner==2.4.3
  # ansible-builder takes the Python packages from the collection's requirements.txt.
  galaxy:
    collections:
      - {name: collection/hami-gpu-0.1.0.tar.gz, type: file}
  # No image builder: it would need privileges that a job's pod lacks. skopeo pushes a bundle's images without any.
  system:
    - helm
    - openssh-clients
    - skopeo
    - sshpass

additional_build_files:
  - {src: hami-gpu-0.1.0.tar.gz, dest: collection}
