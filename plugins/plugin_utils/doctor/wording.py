"""A diagnosis for people, and for programs."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.pods import read_pod
from ....runtime.hami.model.vocabulary import WHOLE
from ..grouping import grouped
from ..text import counted, listed
from .diagnosis import Diagnosis, Problem
from .snapshot import Snapshot

FORMAT = "hami.gpu diagnosis"
FORMAT_VERSION = 1
_MOST_CASES = 3
_LONGEST_EVIDENCE = 600


def as_document(diagnosis: Diagnosis) -> Object:
    return {"format": FORMAT, "version": FORMAT_VERSION, "broken": diagnosis.is_broken, **asdict(diagnosis)}


def verdict(diagnosis: Diagnosis) -> str:
    kinds = Counter(severity for severity, _ in _by_kind(diagnosis.findings))
    tally = " and ".join(counted(number, severity) for severity, number in kinds.items())
    if diagnosis.is_broken:
        return f"Found {tally}. Begin with {diagnosis.findings[0].id}."
    return f"Nothing is broken{' in what could be seen' if diagnosis.unseen else ''}{f'; {tally}' if tally else ''}."


def describe(diagnosis: Diagnosis) -> list[str]:
    lines = []
    for number, ((severity, kind), problems) in enumerate(_by_kind(diagnosis.findings).items(), 1):
        lines.append(f"{number}. {kind} ({problems[0].layer} {severity}): {problems[0].means}")
        lines += [*(f"   {line}" for line in _cases(problems)), ""]
    if diagnosis.consequences:
        kinds = dict.fromkeys(problem.id for problem in diagnosis.consequences)
        lines.append(f"Left out, as likely consequences: {listed(kinds)}.")
    lines += [f"Not seen: {what.rstrip('.')}." for what in diagnosis.unseen]
    return [_printable(line) for line in (*lines, verdict(diagnosis))]


def describe_pod(snapshot: Snapshot, name: str) -> list[str]:
    if not (item := snapshot.pod_named.get(name)):
        return []
    pod, taken = read_pod(item, snapshot.words), time.strftime("%F %T UTC", time.gmtime(snapshot.taken_at))
    lines = [f"{name} is {item['status'].get('phase')}{f' on {pod.node}' if pod.node else ''} ({taken})."]
    slices = [(container, part) for container, parts in pod.slices.items() for part in parts]
    lines += [f"Container {one} holds {part.memory_mib} MiB and {part.cores}% of {part.uuid}." for one, part in slices]
    policy = snapshot.values["devices"]["nvidia"]["gpuCorePolicy"]
    if policy != "force" and any(0 < part.cores < WHOLE for _, part in slices):
        when = "never applies" if policy == "disable" else "applies only while another container uses the card"
        lines.append(f"Its core limit {when}, as devices.nvidia.gpuCorePolicy is {policy}.")
    return [*map(_printable, lines), ""]


def _by_kind(problems: Sequence[Problem]) -> dict[tuple[str, str], list[Problem]]:
    return grouped(problems, lambda problem: (problem.severity, problem.id))


def _cases(problems: Sequence[Problem]) -> Iterator[str]:
    """One fault on two hundred nodes is told once."""
    cases = list(grouped(problems, lambda problem: problem.evidence).values())
    shown, rest = cases[:_MOST_CASES], [problem.subject for case in cases[_MOST_CASES:] for problem in case]
    for case, following in zip(shown, [*shown[1:], None], strict=True):
        yield f"{listed(problem.subject for problem in case)}: {case[0].evidence[:_LONGEST_EVIDENCE]}"
        if not following or following[0].fix != case[0].fix:
            differs = any(problem.fix != case[0].fix for problem in case)
            yield f"Fix{f', for {case[0].subject} and likewise the others' if differs else ''}: {case[0].fix}"
    if rest:
        yield f"Also: {listed(rest)}"


def _printable(line: str) -> str:
    """Messages from the cluster must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
