"""Which Helm values the chart takes. The rules are the chart's schema; Helm itself judges types and ranges.

A rule is an `if` with an `else` whose `const` gives the reason. For a migration from HAMi, `x-lacking` marks a feature
that would be lost, `x-derived` a value that is worked out afresh, and `x-renamed` a key's present name.
"""

import difflib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ..paths import CHART

Schema = Mapping[str, Any]
Values = dict[str, Any]

_ABSENT = object()
_REASON_PREFIX = "left out: "


@dataclass(frozen=True)
class Split:
    carried: Values = field(default_factory=dict)
    # Each gives the reason by dotted key.
    dropped: dict[str, str] = field(default_factory=dict)  # They mean nothing here, and nothing is lost.
    refused: dict[str, str] = field(default_factory=dict)  # They ask for what this chart cannot do.


def judge_values(values: Mapping[str, Any]) -> tuple[Values, dict[str, str]]:
    """Values written for this chart: those that it takes, and why each of the others must go."""
    problems: dict[str, str] = {}

    def taken(given: Mapping[str, Any], table: Schema, prefix: str) -> Values:
        kept = {}
        for key, value in given.items():
            schema, name = _schema_of(table, key), f"{prefix}{key}"
            if schema is None:
                problems[name] = _unknown(table, key)
            elif reason := _broken_rule(schema, value):
                problems[name] = reason
            elif value is None and key in table.get("required", ()):
                problems[name] = "it is empty, which would remove the chart's default"
            else:
                kept[key] = taken(value, schema, f"{name}.") if _is_table(schema, value) else value
        return kept

    return taken(values, _schema(), ""), problems


def split_values(values: Mapping[str, Any], hami_defaults: Mapping[str, Any]) -> Split:
    """Sorts the user's values of a HAMi release, whose chart had these defaults."""
    split = Split()

    def carried(given: Mapping[str, Any], defaults: Mapping[str, Any], table: Schema, prefix: str) -> Values:
        kept: Values = {}
        for key, value in given.items():
            schema, name, default = _schema_of(table, key), f"{prefix}{key}", defaults.get(key, _ABSENT)
            if schema is None:
                # HAMi's chart ignored a key that it did not have.
                is_lost = default is not _ABSENT and value != default
                (split.refused if is_lost else split.dropped)[name] = _unknown(table, key)
            elif "x-renamed" in schema:
                kept.setdefault(schema["x-renamed"], value)
            elif "x-derived" in schema:
                split.dropped[name] = schema["x-derived"]
            elif reason := _broken_rule(schema, value):
                is_lost = schema["else"].get("x-lacking") and value != default
                (split.refused if is_lost else split.dropped)[name] = reason
            elif _is_table(schema, value):
                if inner := carried(value, default if isinstance(default, Mapping) else {}, schema, f"{name}."):
                    kept[key] = inner
            # A null is kept only where it removes a label or the like; elsewhere it would hide a derived value.
            elif value is not None or not _names_keys(table):
                kept[key] = value
        # A mirror's registry goes with HAMi's repository, and the other way round.
        if kept.keys() & {"registry", "repository"} and "pullPolicy" in table.get("properties", {}):
            return {key: defaults[key] for key in ("registry", "repository") if key in defaults} | kept
        return kept

    split.carried.update(carried(values, hami_defaults, _schema(), ""))
    return split


@cache
def _schema() -> Schema:
    return dict(json.loads((CHART / "values.schema.json").read_bytes()))


def _resolved(schema: Schema) -> Schema:
    if "$ref" in schema:
        return _resolved(_schema()["definitions"][schema["$ref"].rpartition("/")[2]])
    return {**_resolved(schema["allOf"][0]), **schema} if "allOf" in schema else schema


def _schema_of(table: Schema, key: str) -> Schema | None:
    patterns = (schema for pattern, schema in table.get("patternProperties", {}).items() if re.search(pattern, key))
    found = table.get("properties", {}).get(key) or next(patterns, None) or table.get("additionalProperties")
    return _resolved(found) if found else None


def _names_keys(schema: Schema) -> bool:
    return "properties" in schema


def _is_table(schema: Schema, value: Any) -> bool:
    return isinstance(value, Mapping) and (_names_keys(schema) or "additionalProperties" in schema)


def _broken_rule(schema: Schema, value: Any) -> str:
    return "" if _meets(schema.get("if", {}), value) else str(schema["else"]["const"]).removeprefix(_REASON_PREFIX)


def _meets(condition: Schema, value: Any) -> bool:
    match condition:
        case {"enum": allowed}:
            return any(value == one and isinstance(value, bool) == isinstance(one, bool) for one in allowed)
        case {"pattern": pattern}:
            return isinstance(value, str) and bool(re.search(pattern, value))
        case {"not": opposite}:
            return not _meets(opposite, value)
        case {"properties": parts} if isinstance(value, Mapping):
            return all(_meets(part, value[key]) for key, part in parts.items() if key in value)
    return True


def _unknown(table: Schema, key: str) -> str:
    if key.partition(".")[0] in table["properties"]:
        return "the dots are for Helm's --set; write each part as a key under the one before"
    close = difflib.get_close_matches(key, table["properties"], n=1, cutoff=0.7)
    return "the chart has no such value" + (f"; did you mean {close[0]}?" if close else "")
