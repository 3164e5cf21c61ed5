"""The user's `hami_*` variables. The roles' argument specs are the only list of them."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .errors import SiteError
from .paths import ROLES, read_yaml

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

PREFIX = "hami_"
_IMAGE = r"([\w.:@\[\]-]+(/[\w.:@-]+)*)?"
_FROM_FILE = "\"{{ lookup('file', 'values.yaml') | from_yaml }}\""
Group = TypeVar("Group", bound="DataclassInstance")


@dataclass(frozen=True)
class Settings:
    kubeconfig: str
    context: str
    namespace: str
    timeout: int
    values: dict[str, Any]
    image: str
    image_registry: str
    image_base: str
    kube_scheduler_image: str
    simulate: bool
    simulate_cards: list[str]
    simulate_nodes: list[str]
    simulate_image: str
    smoke_image: str
    smoke_nodes: list[str]
    smoke_core_limit: bool
    everything: Mapping[str, Any] = field(repr=False)

    def of(self, group: type[Group]) -> Group:
        """The variables of one role, as a dataclass whose fields are their names without the prefix."""
        return _fill(group, self.everything)

    @property
    def simulates(self) -> bool:
        """HAMi's value for it works too."""
        mock = self.values.get("mockDevicePlugin")
        return bool(mock.get("enabled", self.simulate)) if isinstance(mock, dict) else self.simulate


@cache
def declared_variables() -> dict[str, Any]:
    specs = map(read_yaml, sorted(ROLES.glob("*/meta/argument_specs.yml")))
    entries = (entry for spec in specs for entry in spec["argument_specs"].values())
    return {name: option for entry in entries for name, option in entry["options"].items() if name.startswith(PREFIX)}


def ours(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if name.lower().startswith(PREFIX))


def misspellings(names: Iterable[str]) -> list[str]:
    known = declared_variables()
    problems = []
    for name in ours(names):
        if name not in known:
            close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.75)
            remedy = f"Did you mean {close[0]}?" if close else f"Rename it, or use one of {', '.join(sorted(known))}."
            problems.append(f"{name} is not a variable of this collection. {remedy}")
    return problems


def read_settings(variables: Mapping[str, Any]) -> Settings:
    _stop_on(misspellings(variables))
    declared = declared_variables()
    # A key with nothing after it is empty text, or else means the default.
    given = {name: value for name, value in plain(dict(variables)).items() if value is not None or _is_text(name)}
    if isinstance(values := given.get("hami_values"), str) and not values.lstrip().startswith("{"):
        raise SiteError(f"hami_values is text, and must be a table. For a file, set it to {_FROM_FILE}.")
    result = ArgumentSpecValidator(declared).validate(given)
    _stop_on(result.error_messages)
    tidy = {name: _tidied(value, declared[name]["type"]) for name, value in result.validated_parameters.items()}
    _stop_on([f"{name} is {value!r}. {remedy}" for name, value in tidy.items() if (remedy := _remedy(name, value))])
    valid = {name.removeprefix(PREFIX): value for name, value in tidy.items()}
    return _fill(Settings, {**valid, "everything": valid})


def plain(tree: object) -> Any:
    """Without Ansible's own string and mapping types."""
    return json.loads(json.dumps(tree, default=str))


def _is_text(name: str) -> bool:
    return bool(declared_variables()[name]["type"] == "str")


def _tidied(value: Any, kind: str) -> Any:
    """Text from a vault, a file or `a, b` on the command line comes with white space around it."""
    if kind == "list":
        entries = [entry.strip() if isinstance(entry, str) else entry for entry in value or ()]
        return [entry for entry in entries if entry != ""] or entries
    if kind == "dict":
        return value or {}
    return value.strip() if isinstance(value, str) else value


def _remedy(name: str, value: Any) -> str:
    """For what an argument spec cannot refuse."""
    if name.endswith("_image") and not re.fullmatch(_IMAGE, value):
        return "Write it like registry.example.com/team/name:tag, with no scheme and no spaces."
    if name == "hami_timeout" and value < 1:
        return "Give a number of seconds, 1 or more."
    if isinstance(value, list) and "" in value:  # An empty list means every node, which an unset $NODES must not.
        return "Name something, or leave it out."
    return ""


def _stop_on(problems: Sequence[str]) -> None:
    if problems:
        raise SiteError("\n".join(problems))


def _fill(group: type[Group], valid: Mapping[str, Any]) -> Group:
    return group(**{one.name: valid[one.name] for one in fields(group)})
