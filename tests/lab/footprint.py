"""Tells what a lab added to the host, on a machine where other things run too."""

import os
import uuid

from tests.lab import host


class Footprint:
    """Create it before the lab starts, and start the lab with its environment."""

    def __init__(self):
        self._mark = uuid.uuid4().hex
        self.environment = {**os.environ, "LAB_TEST_MARK": self._mark}
        self._old_namespaces = _namespaces(host.processes())
        self._old_cgroups = host.cgroups()
        self._mounts, self._links, self._user_files = host.mounts(), host.links(), host.user_files()
        self._sysctls = host.sysctls()
        self.processes, self.programs, self.namespaces, self.cgroups = set(), set(), set(), set()

    def observe(self):
        """Note what the lab has now: the processes that carry the mark and their descendants, which drop it."""
        running = host.processes()
        found = {process for process in running if self._mark.encode() in process.environment}
        while children := {process for process in running - found if process.parent in {each.pid for each in found}}:
            found |= children
        self.processes |= found
        self.programs |= {process.name for process in found}
        self.namespaces |= _namespaces(found) - self._old_namespaces
        self.cgroups |= {
            cgroup for cgroup in host.cgroups() - self._old_cgroups if "hami" in cgroup or "kube" in cgroup
        }

    def assert_gone(self):
        self.observe()
        running = host.processes()
        assert running & self.processes == set()
        # The kernel reuses a namespace's number, so only a process that was alive with the lab can hold one of its.
        newest = max(process.start_time for process in self.processes)
        assert _namespaces({process for process in running if process.start_time <= newest}) & self.namespaces == set()
        assert host.cgroups() & self.cgroups == set()
        assert host.mounts() == self._mounts
        assert host.links() == self._links
        assert host.user_files() == self._user_files
        # A module that the kernel loaded on demand brings new names.
        assert {name: value for name, value in host.sysctls().items() if name in self._sysctls} == self._sysctls


def _namespaces(processes):
    return {namespace for process in processes for namespace in process.namespaces}
