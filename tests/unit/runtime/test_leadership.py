import asyncio
from datetime import datetime
from unittest.mock import AsyncMock

import pytest

from hami.scheduler.leadership import Leadership, NotLeading
from tests.support.api import FakeApi

FIRST, SECOND = "2026-01-01T00:00:00.000000Z", "2026-01-01T00:01:00.000000Z"


def lease(holder, acquired=FIRST):
    spec = {"holderIdentity": f"{holder}_0e5a", "acquireTime": acquired}
    return {"kind": "Lease", "metadata": {"name": "hami-scheduler"}, "spec": spec}


def test_a_replica_answers_only_as_leader_and_after_catching_up_in_this_term():
    async def scenario():
        api, gate, loads = FakeApi(), asyncio.Event(), []

        async def catch_up():
            loads.append(api.objects["hami-scheduler"]["spec"]["acquireTime"])
            await gate.wait()

        leadership = Leadership(api, "hami-system", "replica-a", catch_up)
        for holder in ("", "replica-b", "replica-aa"):
            api.store(lease(holder))
            with pytest.raises(NotLeading):
                await leadership.confirm()

        api.store(lease("replica-a", FIRST))
        call = asyncio.create_task(leadership.confirm())
        await api.settled()
        assert (call.done(), leadership.is_leading) == (False, False)
        # The Lease goes to another replica and comes back while this one is still loading.
        api.store(lease("replica-a", SECOND))
        gate.set()
        await call
        await leadership.check()
        assert (loads, leadership.is_leading) == ([FIRST, SECOND], True)

        api.store(lease("replica-b"))
        await leadership.check()
        assert not leadership.is_leading

    asyncio.run(scenario())


@pytest.mark.parametrize(("age", "wait"), [(0.25, 0.75), (60, 0), (-60, 1)])
def test_the_last_leaders_binds_get_one_second_from_the_start_of_the_term(monkeypatch, age, wait):
    monkeypatch.setattr("time.time", lambda: datetime.fromisoformat(FIRST).timestamp() + age)
    monkeypatch.setattr(asyncio, "sleep", sleep := AsyncMock())
    asyncio.run(Leadership(FakeApi(lease("replica-a")), "hami-system", "replica-a", AsyncMock()).confirm())
    sleep.assert_awaited_once_with(wait)
