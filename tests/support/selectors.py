"""The label and field selectors of a list request."""

import re

_TERM = re.compile(r"([^,=! ]+)(!=|=| in )(\([^)]*\)|[^,]*)")


def is_selected(item, label_selector="", field_selector="", limit=None):
    """A server may return more than `limit`."""
    fields = {
        "spec.nodeName": item.get("spec", {}).get("nodeName"),
        "status.phase": item.get("status", {}).get("phase"),
    }
    return _holds(label_selector, item["metadata"].get("labels", {})) and _holds(field_selector, fields)


def _holds(selector, values):
    terms = _TERM.findall(selector)
    return all((values.get(key) in wanted.strip("()").split(",")) != (sign == "!=") for key, sign, wanted in terms)
