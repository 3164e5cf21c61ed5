"""The user's `hami_*` variables. The roles' argument specs are the only list of them."""

import difflib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .errors import SiteError
from .paths import ROLES, read_yaml

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

PREFIX = "hami_"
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
    if problems := misspellings(variables):
        raise SiteError("\n".join(problems))
    # Through JSON, which sheds Ansible's own string and mapping types.
    given = json.loads(json.dumps(dict(variables), default=str))
    result = ArgumentSpecValidator(declared_variables()).validate(given)
    if result.error_messages:
        raise SiteError("\n".join(result.error_messages))
    valid = {name.removeprefix(PREFIX): value for name, value in result.validated_parameters.items()}
    # Lists and tables have no default in their specs, where one would refuse a key whose entries are all commented out.
    for name, option in declared_variables().items():
        if empty := {"list": list, "dict": dict}.get(option["type"]):
            valid[name.removeprefix(PREFIX)] = valid[name.removeprefix(PREFIX)] or empty()
    return _fill(Settings, {**valid, "everything": valid})


def _fill(group: type[Group], valid: Mapping[str, Any]) -> Group:
    return group(**{one.name: valid[one.name] for one in fields(group)})
