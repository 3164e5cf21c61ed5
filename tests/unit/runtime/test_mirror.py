import asyncio

from hami.kube.mirror import Mirror
from tests.support.api import FakeApi


def namespace(name, version):
    return {"kind": "Namespace", "metadata": {"name": name, "uid": name, "resourceVersion": version}}


def test_a_relist_reads_only_what_changed_and_reports_every_difference():
    api, read, changed, removed = FakeApi(*(namespace(name, "1") for name in ("same", "edited", "gone"))), [], [], []

    def reading(item):
        read.append(item["metadata"]["name"])
        return item["metadata"]["name"] + item["metadata"]["resourceVersion"]

    async def scenario():
        mirror = Mirror(api, "/api/v1/namespaces", "", reading, changed.append, removed.append)
        running = asyncio.create_task(mirror.run())
        await mirror.loaded.wait()
        del read[:], changed[:]
        api.store(namespace("edited", "2"))
        api.store(namespace("new", "3"))
        api.delete("gone")
        await mirror.reload()
        running.cancel()
        return sorted(mirror.items.values())

    assert asyncio.run(scenario()) == ["edited2", "new3", "same1"]
    assert (read, changed, removed) == (["edited", "new"], ["edited2", "new3"], ["gone1"])
