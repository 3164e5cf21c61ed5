argument_specs:
  main:
    short_description: Build or unpack the images that the cluster does not have yet
    options:
      hami_image:
        description: An image already built from runtime/Containerfile. With it nothing is built.
        type: str
        default: ""
      hami_simulate_image:
        description: An image already built from runtime/simulator/cluster/Containerfile, for hami_simulate.
        type: str
        default: ""
      hami_image_registry:
        description: >-
          Where to push the built image, such as registry.example.com/platform. Empty means that it is loaded onto
          gpu_nodes over SSH.
        type: str
        default: ""
      hami_image_base:
        description: The base image, with Python 3.11 or later and pip. Empty means the one in runtime/Containerfile.
        type: str
        default: ""
      hami_image_builder:
        description: The program that builds images. auto means the first of these that is installed.
        type: str
        choices: [auto, buildah, podman, docker]
        default: auto
      hami_bundle:
        description: The file that hami.gpu.bundle writes. With it, site takes every image from there and builds nothing.
        type: path
        default: ""
      hami_bundle_sha256:
        description: The checksum that hami.gpu.bundle printed. Any other file is refused.
        type: str
        default: ""
