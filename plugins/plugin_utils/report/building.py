"""From a snapshot and the agents' answers to the report's tables."""

from collections.abc import Sequence
from datetime import UTC, datetime

from ..doctor.diagnosis import diagnose
from ..doctor.snapshot import Snapshot
from ..room import Room
from .accounting import Accounts
from .sizes import Size, size_rows
from .tables import Report
from .use import Answers


def build_report(snapshot: Snapshot, answers: Answers, source: str, sizes: Sequence[Size] = ()) -> Report:
    nodes = snapshot.cluster.nodes.values()
    room, diagnosis = Room(nodes, snapshot.pods, snapshot.values), diagnose(snapshot)
    accounts = Accounts(room, nodes, answers)
    pods = [pod for _, pod in snapshot.workloads if pod.requests and not pod.finished]
    namespaces = accounts.namespaces(pods)
    return Report(
        source=source,
        kubernetes=snapshot.cluster.version,
        taken_at=datetime.fromtimestamp(snapshot.taken_at, UTC).isoformat(timespec="seconds"),
        not_seen=list(diagnosis.unseen),
        totals=accounts.totals(namespaces),
        findings=[*diagnosis.findings, *diagnosis.consequences],
        sizes=list(size_rows(room, pods, sizes)),
        stranded=accounts.stranded(),
        namespaces=namespaces,
        nodes=accounts.nodes,
        cards=accounts.cards,
        slices=accounts.slices,
    )
