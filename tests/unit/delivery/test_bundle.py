import random
import tarfile
from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.images import describe_images, image_values_of, plan_images
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.values import image_reference
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import read_settings
from ansible_collections.hami.gpu.plugins.plugin_utils.site import bundle as bundles
from ansible_collections.hami.gpu.plugins.plugin_utils.site.bundle import Bundle, BundledImage, read_bundle, sha256_of
from ansible_collections.hami.gpu.plugins.plugin_utils.site.bundling import collection_files, wanted_images
from ansible_collections.hami.gpu.plugins.plugin_utils.site.sources import (
    KUBE_SCHEDULER,
    PRODUCT,
    own_sources,
    read_sources,
)
from tests.support.hosts import HOST
from tests.support.site import REGISTRY, RELEASE, SOURCES, survey


def image(name, version, architectures=("amd64",)):
    return BundledImage(name, f"{version}-abc", f"sha256:{len(name):064}", list(architectures), "")


SCHEDULERS = [image(KUBE_SCHEDULER, version) for version in ("v1.31.9", "v1.31.10", "v1.31.2", "v1.32.0")]
BUNDLE = Bundle("0.1.0", own_sources().runtime_digest, [image(PRODUCT, "0.1.0"), *SCHEDULERS])


def written(folder, bundle=BUNDLE):
    (folder / "image").write_bytes(random.Random(1).randbytes(2048))
    bundles.write_bundle(folder / "bundle.tar", bundle, {one.file: folder / "image" for one in BUNDLE.images})
    return folder / "bundle.tar"


def planned(variables=None, bundle=BUNDLE, host=HOST, **cluster):
    site = survey(host, {"hami_bundle": "bundle.tar", **(variables or {})}, **cluster)
    images = plan_images(site, replace(SOURCES, bundle=bundle))
    return images, image_values_of(site, images)


def test_a_bundle_reads_back(tmp_path):
    path = written(tmp_path)
    settings = read_settings({"hami_bundle": str(path), "hami_bundle_sha256": sha256_of(path).upper()})
    assert read_sources(settings).bundle == BUNDLE


def test_a_changed_byte_in_any_file_is_found(tmp_path):
    path, chance = written(tmp_path), random.Random(2)
    whole = path.read_bytes()
    with tarfile.open(path) as archive:
        places = [member.offset_data + chance.randrange(member.size) for member in archive for _ in range(8)]
        places += [member.offset + 3 for member in archive]
    for place in places:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        with pytest.raises(SiteError, match="is damaged"):
            read_bundle(path)


def test_a_copy_that_was_cut_short_is_found(tmp_path):
    path = written(tmp_path)
    whole = path.read_bytes()
    for length in range(0, len(whole.rstrip(b"\0")), 256):
        path.write_bytes(whole[:length])
        with pytest.raises(SiteError, match="is damaged"):
            read_bundle(path)


def test_the_wrong_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(SiteError, match=r"No such file or directory\. Check hami_bundle"):
        read_bundle(tmp_path / "absent")
    with pytest.raises(SiteError, match="hami_bundle_sha256 is 00ff"):
        read_bundle(written(tmp_path), "00ff")
    with pytest.raises(SiteError, match=r"made by another build.*ansible-galaxy collection install"):
        read_sources(read_settings({"hami_bundle": str(written(tmp_path, replace(BUNDLE, runtime_digest="old")))}))
    with monkeypatch.context() as future:
        future.setattr(bundles, "FORMAT_VERSION", 2)
        path = written(tmp_path)
    with pytest.raises(SiteError, match="format version 2"):
        read_bundle(path)


def test_a_failed_write_keeps_the_earlier_bundle(tmp_path):
    path = written(tmp_path)
    with pytest.raises(SiteError, match="cannot be written"):
        bundles.write_bundle(path, BUNDLE, {"gone": tmp_path / "gone"})
    assert (read_bundle(path), sorted(file.name for file in tmp_path.iterdir())) == (BUNDLE, ["bundle.tar", "image"])


def test_without_a_registry_nothing_is_pulled_even_if_images_are_named():
    images, values = planned({"hami_image": "example.com/ours:1", "hami_kube_scheduler_image": "example.com/theirs"})
    assert describe_images(images) == [
        "unpack localhost/hami-gpu:0.1.0-abc and load it onto gpu-1",
        "unpack localhost/hami-gpu-kube-scheduler:v1.31.2-abc and load it onto gpu-1",
    ]
    scheduler = values["scheduler"]
    parts = (scheduler["extender"], scheduler["kubeScheduler"], values["devicePlugin"])
    assert {part["image"]["pullPolicy"] for part in parts} == {"Never"}
    loaded = replace(HOST, images=tuple(one.reference for one in images.values()))
    assert describe_images(planned(host=loaded)[0]) == []


def test_in_a_registry_images_are_pinned_by_digest_and_pushed_once():
    images, values = planned(REGISTRY)
    assert image_reference(values["scheduler"]["kubeScheduler"]["image"]) == (
        f"registry.example.com/team/hami-gpu-kube-scheduler:v1.31.2-abc@{SCHEDULERS[2].digest}"
    )
    assert [one.push for one in images.values()] == [True, True]
    assert describe_images(planned(REGISTRY, release=replace(RELEASE, values=values))[0]) == []


def test_another_patch_release_of_kube_scheduler_serves():
    assert planned(version="v1.31.4+rke2r1")[0][KUBE_SCHEDULER].reference.endswith(":v1.31.10-abc")


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ({"version": "v1.33.1"}, r"kube-scheduler for Kubernetes v1.33.1 \(it has v1.31.9, .*kubernetes=v1.33.1"),
        ({"variables": {"hami_simulate": True}}, "lacks the simulator's image"),
        ({"bundle": replace(BUNDLE, images=[image(PRODUCT, "0.1.0", ["arm64"])])}, "hami-gpu for amd64 nodes"),
    ],
)
def test_a_bundle_for_another_site_is_refused(site, message):
    with pytest.raises(SiteError, match=message):
        planned(**site)


def test_each_named_version_gets_its_kube_scheduler():
    wanted = wanted_images(read_settings({"hami_simulate": True}), ["1.34.3", " v1.31.2-eks-1", "v1.34.3"], ["amd64"])
    assert [one.recipe.base or one.name for one in wanted] == [
        "hami-gpu",
        "hami-gpu-simulator",
        "registry.k8s.io/kube-scheduler:v1.31.2",
        "registry.k8s.io/kube-scheduler:v1.34.3",
    ]


@pytest.mark.parametrize(
    ("variables", "versions", "message"),
    [
        ({}, [1.30], "names 1.3. Write whole versions"),
        ({"hami_kube_scheduler_image": "example.com/s:v1"}, ["1.31.0", "1.32.0"], "Leave the tag out"),
    ],
)
def test_versions_that_cannot_be_served_are_refused(variables, versions, message):
    with pytest.raises(SiteError, match=message):
        wanted_images(read_settings(variables), versions, ["amd64"])


def test_the_bundled_collection_takes_no_inventory_but_the_sample():
    names = [name.removeprefix("collection/") for name in collection_files()]
    assert {"galaxy.yml", "playbooks/site.yml", "runtime/.containerignore", "runtime/chart/Chart.yaml"} <= set(names)
    assert [name for name in names if name.startswith(("inventory", "tests", "."))] == ["inventory/sample.yml"]


def test_the_loaded_image_in_use_stays_pinned_beside_its_successor():
    release = replace(RELEASE, values=planned()[1])
    newer = replace(BUNDLE, images=[image(PRODUCT, "0.2.0"), *SCHEDULERS])
    ours = planned(bundle=newer, release=release)[0][PRODUCT]
    assert (ours.reference, ours.replaces) == ("localhost/hami-gpu:0.2.0-abc", "localhost/hami-gpu:0.1.0-abc")
