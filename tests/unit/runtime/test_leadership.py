import asyncio

import pytest

from hami.scheduler.leadership import Leadership, NotLeading
from tests.support.api import FakeApi


def lease(holder, acquired="1"):
    spec = {"holderIdentity": f"{holder}_0e5a", "acquireTime": acquired}
    return {"kind": "Lease", "metadata": {"name": "hami-scheduler"}, "spec": spec}


def test_a_replica_answers_only_as_leader_and_after_catching_up_in_this_term():
    async def scenario():
        api, gate, loads = FakeApi(), asyncio.Event(), []

        async def catch_up():
            loads.append(api.objects["hami-scheduler"]["spec"]["acquireTime"])
            await gate.wait()

        leadership = Leadership(api, "hami-system", "replica-a", catch_up, handover_seconds=0)
        for holder in ("", "replica-b", "replica-aa"):
            api.store(lease(holder))
            with pytest.raises(NotLeading):
                await leadership.confirm()

        api.store(lease("replica-a", "first"))
        call = asyncio.create_task(leadership.confirm())
        await api.settled()
        assert (call.done(), leadership.is_leading) == (False, False)
        # The Lease goes to another replica and comes back while this one is still loading.
        api.store(lease("replica-a", "second"))
        gate.set()
        await call
        await leadership.check()
        assert (loads, leadership.is_leading) == (["first", "second"], True)

        api.store(lease("replica-b"))
        await leadership.check()
        assert not leadership.is_leading

    asyncio.run(scenario())
