"""Every stage of ansible-builder that needs neither a container engine nor the base image."""

import shutil

import yaml

from tests.support.programs import ROOT, run

DEFINITION = ROOT / "execution-environment.yml"


def test_the_image_would_get_the_collection_and_all_that_it_requires(tarball, tmp_path):
    for path in (DEFINITION, tarball):
        shutil.copy(path, tmp_path)
    run("ansible-builder", "create", cwd=tmp_path)
    build, installed, wanted = tmp_path / "context/_build", tmp_path / "installed", tmp_path / "requirements.txt"
    install = ["collection", "install", "--offline", "-r", "requirements.yml"]
    run("ansible-galaxy", *install, cwd=build, ANSIBLE_COLLECTIONS_PATH=installed)
    run("ansible-builder", "introspect", f"--write-pip={wanted}", installed)

    core = yaml.safe_load(DEFINITION.read_bytes())["dependencies"]["ansible_core"]["package_pip"]
    assert requirements_in(wanted) | {core} == requirements_in(ROOT / "requirements.txt")
    assert "helm" in (build / "bindep.txt").read_text().split()


def requirements_in(path):
    return {line.partition("#")[0].strip() for line in path.read_text().splitlines()} - {""}
