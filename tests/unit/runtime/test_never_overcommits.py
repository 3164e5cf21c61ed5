"""Any order of events, judged by what the API server stores rather than by the scheduler's own accounts."""

from collections import Counter
from unittest.mock import patch

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from hami.kube.client import ApiError
from hami.model.pods import read_pod
from hami.scheduler import reservations
from tests.support.objects import PREFERRING, cards, container, node, pod, quota
from tests.support.scheduler import Site

CARDS = {"n1": cards(2, slots=[3, 3]), "n2": cards(2, memory_mib=[8000, 24000])}
QUOTA = {"gpumem": 45000, "gpucores": 250}
OUTCOMES = [(None, True)] * 4 + [
    (ApiError(409, "refused"), False),
    (ApiError(0, "lost"), False),
    (ApiError(0, "lost"), True),
]

amounts = st.fixed_dictionaries(
    {"gpu": st.sampled_from([1, 1, 2]), "gpucores": st.sampled_from([0, 30, 60])},
    optional={"gpumem": st.sampled_from([4000, 7000, 12000]), "gpumem_percentage": st.sampled_from([30, 60])},
)
which = st.integers(0, 50)


def moments(read):
    """The slices that are in use together: during each init container, and then for good."""
    lasting = []
    for name, runs_alone in read.containers.items():
        if runs_alone:
            yield [*lasting, *read.grant[name]]
        else:
            lasting += read.grant[name]
    yield lasting


def peak(read, amount_of, uuid=None):
    return max(sum(amount_of(part) for part in parts if uuid in (None, part.uuid)) for parts in moments(read))


AMOUNTS = {"slots": lambda _: 1, "memory_mib": lambda part: part.memory_mib, "cores": lambda part: part.cores}


class Scheduling(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.site = Site(*(node(name, *some) for name, some in CARDS.items()), quota("q", **QUOTA))
        self.patience = patch.object(reservations, "_BIND_ARRIVES_SECONDS", 0)
        self.patience.start()
        self.created = 0
        self.offers = []
        self.readings = {}

    def read(self, item):
        """Each state of a pod once, which spares a quarter of the test's time."""
        state = (repr(item["metadata"]), item["spec"].get("nodeName"), item["status"]["phase"])
        if state not in self.readings:
            self.readings[state] = read_pod(item)
        return self.readings[state]

    def pods(self, is_bound=None):
        pods = (self.read(item) for item in self.site.api.objects.values() if item["kind"] == "Pod")
        return [read for read in pods if not read.finished and is_bound in (None, bool(read.node))]

    @rule(
        apps=st.lists(amounts, min_size=1, max_size=2),
        init=st.lists(st.tuples(amounts, st.booleans()), max_size=1),
        affinity=st.sampled_from([{}, PREFERRING]),
        priority=st.sampled_from([0, 0, 1]),
    )
    def create_and_filter(self, apps, init, affinity, priority):
        self.created += 1
        inits = [container("init", extra={"restartPolicy": "Always"} if stays else {}, **one) for one, stays in init]
        containers = (container(f"app-{index}", **one) for index, one in enumerate(apps))
        self.site.api.store(pod(f"p{self.created}", *containers, init=inits, affinity=affinity, priority=priority))
        self.offer(f"p{self.created}")

    @precondition(lambda self: self.pods(is_bound=False))
    @rule(index=which)
    def filter_again(self, index):
        pending = self.pods(is_bound=False)
        self.offer(pending[index % len(pending)].name)

    def offer(self, name):
        self.offers += [(name, node_name) for node_name in self.site.filter(name).get("NodeNames", ())]

    @precondition(lambda self: self.offers)
    @rule(index=which, outcome=st.sampled_from(OUTCOMES))
    def bind(self, index, outcome):
        """Offers go stale: the pod may since have been offered another node, bound or deleted."""
        api = self.site.api
        api.write_error, api.write_lands = outcome
        self.site.bind(*self.offers.pop(index % len(self.offers)))
        api.write_error, api.write_lands = None, True

    @precondition(lambda self: self.pods())
    @rule(index=which, is_deleted=st.booleans())
    def end(self, index, is_deleted):
        name = self.pods()[index % len(self.pods())].name
        if is_deleted:
            self.site.api.delete(name)
        else:
            self.site.api.store({**self.site.api.objects[name], "status": {"phase": "Succeeded"}})
            self.offers = [offer for offer in self.offers if offer[0] != name]

    @rule(event=st.sampled_from(["deliver", "gap", "restart", "expire", "wake"]))
    def disturb(self, event):
        site = self.site
        gap = lambda: site.run(site.api.expire_watches())  # noqa: E731
        {
            "deliver": site.deliver,
            "gap": gap,
            "restart": site.restart,
            "expire": site.expire_reservations,
            "wake": site.woken,
        }[event]()

    def stored(self):
        totals = Counter()
        for read in self.pods(is_bound=True):
            assert set(read.grant) == {request.container for request in read.requests}
            for kind, amount_of in AMOUNTS.items():
                totals["quota", kind] += peak(read, amount_of)
                for card in CARDS[read.node]:
                    totals[read.node, card.uuid, kind] += peak(read, amount_of, card.uuid)
        return totals

    @invariant()
    def nothing_is_overcommitted_or_lost(self):
        stored = self.stored()
        assert stored["quota", "memory_mib"] <= QUOTA["gpumem"]
        assert stored["quota", "cores"] <= QUOTA["gpucores"]
        for name, some in CARDS.items():
            for card in some:
                for kind in AMOUNTS:
                    assert stored[name, card.uuid, kind] <= getattr(card, kind)
                    assert stored[name, card.uuid, kind] <= getattr(self.site.ledger.used(name, card.uuid), kind)

    def teardown(self):
        """Once the watch has caught up and reservations have expired, nothing more is held than is stored."""
        self.site.deliver()
        for read in self.pods():
            if read.terminating or not read.node:
                self.site.api.delete(read.name)
        self.site.deliver()
        self.site.expire_reservations()
        stored = self.stored()
        self.site.close()
        self.patience.stop()
        for name, some in CARDS.items():
            for card in some:
                assert self.site.ledger.used(name, card.uuid) == tuple(
                    stored[name, card.uuid, kind] for kind in AMOUNTS
                )


TestScheduling = Scheduling.TestCase
TestScheduling.settings = settings(derandomize=True, deadline=None, max_examples=100, stateful_step_count=50)
