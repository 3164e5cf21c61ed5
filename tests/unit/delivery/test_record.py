import json
import random

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.objects import label_entry
from ansible_collections.hami.gpu.plugins.plugin_utils.site.record import (
    append_to_record,
    drop_from_record,
    read_record,
    record_path,
)
from tests.support.fake_cluster import FakeCluster

PATH = record_path("ns")


def entries_of_nodes(count, noise_bytes=32):
    """More than a node gets in practice, with names, digests and `noise_bytes` that differ on every node."""
    chance, entries = random.Random(1), []
    for number in range(count):
        node = f"ip-10-{number}-{chance.randbytes(8).hex()}.eu-central-1.compute.internal"
        for table in ("runtimes.nvidia", "nri", "cdi"):
            added = f"[plugins.{table}]\n" + 'option = "a value"\n' * 40 + chance.randbytes(noise_bytes).hex()
            backup = f"/var/lib/hami/backups/config.toml.{chance.randbytes(8).hex()}"
            entries.append({"kind": "file", "node": node, "path": "/etc/c.toml", "backup": backup, "added": added})
        entries += [{"kind": "image", "node": node, "repository": f"localhost/hami-gpu-{n}"} for n in range(3)]
        entries += [label_entry(node, f"nvidia.com/label-{n}", None, "on") for n in range(3)]
    return entries


def test_a_thousand_nodes_fit_and_come_back():
    cluster, entries = FakeCluster(), entries_of_nodes(1000)
    assert len(json.dumps(entries)) > 3 << 20
    append_to_record(cluster, "ns", entries[:2])
    append_to_record(cluster, "ns", entries[2:])
    assert len(json.dumps(cluster.objects[PATH])) < 1 << 19
    assert read_record(cluster, "ns")[0] == entries
    drop_from_record(cluster, "ns", entries[1:])
    assert json.loads(cluster.objects[PATH]["data"]["record.json"]) == {"version": 1, "changes": entries[:1]}
    assert read_record(cluster, "ns")[0] == entries[:1]


def test_what_cannot_fit_is_refused_and_not_written():
    cluster = FakeCluster()
    with pytest.raises(SiteError, match="9000 changes do not fit into ConfigMap ns/hami-site-record"):
        append_to_record(cluster, "ns", entries_of_nodes(1000, noise_bytes=400))
    assert cluster.writes == []


def test_a_change_that_is_made_again_becomes_the_newest():
    cluster, first, second = FakeCluster(), label_entry("n", "gpu", None, "on"), label_entry("n", "gpu", "off", "on")
    for entry in (first, second, first, first):
        append_to_record(cluster, "ns", [entry])
    assert (read_record(cluster, "ns")[0], len(cluster.writes)) == ([second, first], 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"binaryData": {"record.json.gz": "bm90IGd6aXA="}}, "cannot be read"),
        ({"data": {"record.json": "{"}}, "cannot be read"),
        ({"data": {"record.json": '{"version": 2, "changes": []}'}}, "format version 2"),
    ],
)
def test_an_unreadable_record_is_never_taken_for_an_empty_one(content, message):
    cluster = FakeCluster()
    cluster.objects[PATH] = content
    with pytest.raises(SiteError, match=message):
        read_record(cluster, "ns")


@pytest.mark.parametrize("exists", [False, True])
def test_a_writer_that_loses_a_race_keeps_both_entries(exists):
    earlier, rival, ours = (label_entry(name, "gpu", None, "on") for name in ("earlier", "rival", "ours"))

    class Raced(FakeCluster):
        rivals = ()

        def request(self, method, path, body=None, **options):
            if method != "GET" and self.rivals:
                entries, self.rivals = self.rivals, ()
                append_to_record(self, "ns", entries)
            return super().request(method, path, body, **options)

    cluster = Raced()
    append_to_record(cluster, "ns", [earlier] * exists)
    cluster.rivals = [rival]
    append_to_record(cluster, "ns", [ours])
    assert read_record(cluster, "ns")[0] == [earlier] * exists + [rival, ours]
