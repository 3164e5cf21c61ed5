"""Runs GPU pods of mixed shapes on the installed lab while its parts are killed, and audits what happened."""

import argparse
import asyncio
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from random import Random

from tests.support import lab

from . import faults, probes, shapes
from .api import connect
from .audit import ALLOWED_GROWTH, Audit
from .traffic import NAMESPACE, Traffic

STORMY_SHARE = 0.6
STALL_SECONDS = 150
SAMPLE_SECONDS = 8
# The agent removes a directory within a minute.
CLEAN_UP_SECONDS = 90
BEGAN = time.monotonic()


class Stalled(Exception):
    pass


def say(text):
    print(f"{time.monotonic() - BEGAN:4.0f} s  {text}", flush=True)


def why_failed(pod):
    status = pod["status"]
    containers = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
    ends = (one["state"].get("terminated", {}) for one in containers)
    return status.get("message") or "; ".join(
        f"{end['reason']} {end['exitCode']} {end.get('message', '')}" for end in ends if end.get("exitCode")
    )


async def show_progress(traffic):
    done, moved_at = 0, time.monotonic()
    while time.monotonic() < moved_at + STALL_SECONDS:
        await asyncio.sleep(30)
        if done < (done := traffic.outcomes.total()):
            moved_at = time.monotonic()
        pods = traffic.remaining()
        waiting = sum("nodeName" not in pod["spec"] for pod in pods)
        say(f"{done} pods done, {len(pods) - waiting} on nodes, {waiting} waiting, {len(traffic.failures)} failed")
    raise Stalled


async def storm(traffic, random, count):
    pods, kills = [shapes.draw(random) for _ in range(count)], faults.schedule(random, count)
    running = asyncio.create_task(traffic.run(pods))
    for after, delay, victim, kill in kills:
        while traffic.outcomes.total() < after and not running.done():
            await asyncio.sleep(0.1)
        await asyncio.sleep(delay)
        await asyncio.to_thread(kill)
        say(f"killed {victim}")
    await running
    await asyncio.to_thread(lab.eventually, has_recovered, 180)


def has_recovered():
    containers = [status for pod in probes.our_pods() for status in pod["status"]["containerStatuses"]]
    offers = [lab.get("node", node)["status"]["allocatable"]["nvidia.com/gpu"] for node in lab.WORKERS]
    return all(status["ready"] for status in containers) and "0" not in offers


async def calm(traffic, audit, random, count):
    failed_before, sizes = len(traffic.failures), defaultdict(list)
    async with asyncio.TaskGroup() as tasks:
        running = tasks.create_task(traffic.run([shapes.draw(random) for _ in range(count)]))
        while not running.done():
            for process, size in (await asyncio.to_thread(probes.process_sizes)).items():
                sizes[process].append(size)
            await asyncio.wait([running], timeout=SAMPLE_SECONDS)
    for pod in traffic.failures[failed_before:]:
        audit.find(f"{pod['metadata']['name']} failed while nothing was being killed: {why_failed(pod)}")
    if len(sizes) != len(await asyncio.to_thread(probes.our_pods)):
        audit.find(f"each of our pods should have kept one process while nothing was being killed: {list(sizes)}")
    for process, samples in sorted(sizes.items()):
        levels = {unit: audit.check_flat(process, unit, [one[unit] for one in samples]) for unit in ALLOWED_GROWTH}
        say(f"{process}: " + ", ".join(f"{old:.1f} to {new:.1f} {unit}" for unit, (old, new) in levels.items()))


async def soak(audit, cards, seed, count):
    random, stormy = Random(seed), round(count * STORMY_SHARE)
    async with connect() as api:
        traffic = Traffic(api, audit)
        try:
            async with asyncio.TaskGroup() as tasks:
                background = [tasks.create_task(traffic.watch()), tasks.create_task(show_progress(traffic))]
                await storm(traffic, random, stormy)
                say("everything is back, and nothing more is killed")
                await calm(traffic, audit, random, count - stormy)
                say("asking for each card whole, which any leaked grant prevents")
                await traffic.run(map(shapes.whole_card, cards))
                for task in background:
                    task.cancel()
        except* Stalled:
            stuck = {pod["metadata"]["name"]: pod["status"]["phase"] for pod in traffic.remaining()}
            audit.find(f"no pod ended for {STALL_SECONDS} s; see namespace {NAMESPACE}, which has {stuck}")
    return traffic


def main():
    parser = argparse.ArgumentParser(prog="lab/run python -m tests.soak", description=__doc__)
    parser.add_argument("--pods", type=int, default=2000, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="for the pods and the kills (default: %(default)s)")
    options = parser.parse_args()
    if options.pods < 2:
        parser.error("--pods must be 2 or more")
    lab.kubectl("delete", "namespace", NAMESPACE, "--ignore-not-found")
    lab.kubectl("create", "namespace", NAMESPACE)
    probes.take_reports()
    cards, files = probes.cards(), probes.host_files()
    audit = Audit(cards)
    traffic = asyncio.run(soak(audit, cards, options.seed, options.pods))

    def leaks():
        return probes.leaks(files, probes.host_files(), probes.metrics(), cards.keys())

    with suppress(AssertionError):
        lab.eventually(lambda: not leaks(), CLEAN_UP_SECONDS)
    audit.findings += leaks()
    audit.check_reports(probes.take_reports(), traffic.completed, traffic.forced)

    say(f"{len(traffic.pods)} pods: {dict(traffic.outcomes)}; {len(traffic.forced)} of the deletions were forced")
    for reason, count in Counter(map(why_failed, traffic.failures)).most_common():
        say(f"{count} failed and were created again: {reason}")
    say(f"{audit.containers_checked} containers reported what they saw")
    say("the fullest card had " + ", ".join(f"{share:.1%} of its {key}" for key, share in audit.fullest.items()))
    for finding in audit.findings:
        print(f"FOUND: {finding}")
    if audit.findings:
        sys.exit(f"The soak failed with seed {options.seed}.")
    lab.kubectl("delete", "namespace", NAMESPACE, "--wait=false")
    say("The soak passed.")


if __name__ == "__main__":
    main()
