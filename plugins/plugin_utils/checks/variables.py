"""Variables that would have no effect, or the wrong one."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..settings import misspellings
from ..text import is_dns_label
from .finding import Finding


def check_namespace_name(name: str) -> Iterator[Finding]:
    """Before any request, as it becomes part of their paths."""
    if not is_dns_label(name):
        yield Finding("namespace-invalid", "hami_namespace", f"{name!r} is no namespace name", "Use a-z, 0-9 and -.")


def check_host_variables(host: str, on_host: Mapping[str, Any], on_controller: Mapping[str, Any]) -> Iterator[Finding]:
    for name, value in on_host.items():
        if problems := misspellings([name]):
            found, _, remedy = problems[0].partition(". ")
            yield Finding("variable-unknown", host, found, remedy)
        elif name not in on_controller or on_controller[name] != value:
            yield Finding(
                "variable-misplaced",
                host,
                f"{name} is set for this host, but it applies to the whole cluster",
                "Set it under `all` in the inventory, or with -e.",
            )
