# A site with no network and no registry. docs/images.md says how to make the bundle.
all:
  vars:
    hami_bundle: ~/hami-gpu-bundle.tar
    # hami_bundle_sha256: the checksum that hami.gpu.bundle printed

  children:
    gpu_nodes:
      vars:
        ansible_user: admin
      hosts:
        gpu-1.example.com:
