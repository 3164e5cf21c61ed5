"""The builders are stand-ins that note their arguments; the lab runs the real buildah and skopeo."""

from pathlib import Path

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import read_settings
from ansible_collections.hami.gpu.plugins.plugin_utils.site.image import build, choose_builder, our_image
from ansible_collections.hami.gpu.plugins.plugin_utils.site.sources import PRODUCT


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(name, script=""):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n{script}')
        (tmp_path / name).chmod(0o755)
        return lambda: (tmp_path / "calls").read_text().splitlines()

    return install


def test_the_first_installed_builder_is_used_unless_one_is_named(install):
    with pytest.raises(SiteError, match="no buildah or podman or docker"):
        choose_builder(read_settings({}))
    install("docker")
    install("podman")
    assert choose_builder(read_settings({})) == "podman"
    assert choose_builder(read_settings({"hami_image_builder": "docker"})) == "docker"
    with pytest.raises(SiteError, match=r"has no buildah\."):
        choose_builder(read_settings({"hami_image_builder": "buildah"}))


@pytest.mark.parametrize(
    ("builder", "archive", "delivery"),
    [
        ("podman", None, "docker://r.example/x:1"),
        ("podman", Path("/a.tar"), "oci-archive:/a.tar:r.example/x:1"),
        ("docker", None, "--push --tag=r.example/x:1"),
        ("docker", Path("/a.tar"), "save --output=/a.tar r.example/x:1"),
    ],
)
def test_the_image_goes_to_the_archive_or_else_the_registry(install, builder, archive, delivery):
    calls = install(builder)
    build(builder, our_image(PRODUCT, "mirror/python"), ["amd64", "arm64"], "r.example/x:1", archive, print)
    assert {"--platform=linux/amd64,linux/arm64", "--build-arg=BASE=mirror/python"} <= set(calls()[0].split())
    assert any(delivery in call for call in calls())


def test_a_failed_build_pushes_nothing_and_leaves_no_manifest(install):
    calls = install("podman", 'test "$1" != build || { echo "no such base" >&2; exit 1; }')
    with pytest.raises(SiteError, match=r"no such base\nNo node was changed.*podman login"):
        build("podman", our_image(PRODUCT, ""), ["amd64"], "r.example/x:1", None, print)
    assert [call.split()[:2] for call in calls()[1:]] == [["manifest", "rm"]]
