"""Creating and deleting the pods, and showing the audit each change."""

import asyncio
import itertools
from collections import Counter, defaultdict

from .audit import is_finished
from .shapes import Fate

NAMESPACE = "soak"
PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
# More than the lab's cards hold, so that some always wait for room.
_AT_ONCE = 40
_LIFE = "soak/life"  # Tells a pod from the earlier ones of its name, even when the answer to its creation was lost.
_NOT_FOUND, _CONFLICT = 404, 409


class Traffic:
    def __init__(self, api, audit):
        self.outcomes = Counter()
        self.failures = []  # The last state of each pod that failed.
        self.completed, self.forced = set(), set()  # UIDs.
        self.pods = {}  # By life.
        self._api = api
        self._audit = audit
        self._lives = map(str, itertools.count())
        self._gone = set()
        self._news = defaultdict(asyncio.Event)

    async def watch(self):
        await self._api.follow(PODS, self._on_list, self._on_event)

    async def run(self, shapes):
        """A pod that fails is created again, as its controller would do."""
        waiting = iter(shapes)

        async def lane(number):
            for shape in waiting:
                while not await self._live(shape, f"web-{number}" if shape.reuses_name else None):
                    await asyncio.sleep(2)
                self.outcomes[shape.fate.value] += 1

        await asyncio.gather(*map(lane, range(_AT_ONCE)))

    async def _live(self, shape, name):
        life = next(self._lives)
        name = name or f"pod-{life}"
        metadata = {"name": name, "annotations": {_LIFE: life, **shape.annotations}}
        while life not in self.pods:
            if await self._api.call("POST", PODS, {"metadata": metadata, "spec": shape.spec}, accept=[_CONFLICT]):
                break
            await asyncio.sleep(0.5)
        pod = await self._until(life, lambda pod: True)
        uid = pod["metadata"]["uid"]
        if shape.fate is Fate.DELETED_EARLY:
            await asyncio.sleep(shape.delay)
        else:
            phases = ("Succeeded", "Failed", *(["Running"] if shape.fate is Fate.DELETED_RUNNING else []))
            pod = await self._until(life, lambda pod: pod["status"]["phase"] in phases)
        if pod["status"]["phase"] == "Failed":
            self.failures.append(pod)
        elif pod["status"]["phase"] == "Succeeded":
            self.completed.add(uid)
        options = {"preconditions": {"uid": uid}}
        if shape.is_forced and not is_finished(pod):
            self.forced.add(uid)
            options["gracePeriodSeconds"] = 0
        if last := await self._api.call("DELETE", f"{PODS}/{name}", options, accept=[_NOT_FOUND, _CONFLICT]):
            self._audit.learn_grant(last)
        # The next pod of its name races a forced deletion to the kubelet.
        if uid not in self.forced:
            await self._until(life, lambda _: life in self._gone)
        return pod["status"]["phase"] != "Failed"

    async def _until(self, life, is_ready):
        while not (life in self.pods and is_ready(self.pods[life])):
            self._news[life].clear()
            await self._news[life].wait()
        return self.pods[life]

    def remaining(self):
        return [pod for life, pod in self.pods.items() if life not in self._gone]

    def _on_list(self, pods):
        present = {pod["metadata"]["uid"] for pod in pods}
        for pod in self.remaining():
            if pod["metadata"]["uid"] not in present:
                self._store(pod, is_gone=True)
        for pod in pods:
            self._store(pod, is_gone=False)
        self._audit.check_cards()

    def _on_event(self, kind, pod):
        self._store(pod, is_gone=kind == "DELETED")
        self._audit.check_cards()

    def _store(self, pod, *, is_gone):
        life = pod["metadata"]["annotations"][_LIFE]
        self.pods[life] = pod
        self._audit.see(pod)
        if is_gone:
            self._gone.add(life)
            self._audit.forget(pod["metadata"]["uid"])
        self._news[life].set()
