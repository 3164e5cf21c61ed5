"""Variables that would silently have no effect."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..settings import misspellings
from .finding import Finding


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
