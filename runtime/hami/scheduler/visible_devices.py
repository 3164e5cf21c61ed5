"""The NVIDIA runtime gives a container the cards that NVIDIA_VISIBLE_DEVICES names, and CUDA images set it to `all`."""

from ..model.objects import Object
from ..model.requests import resources_of
from ..model.vocabulary import Vocabulary
from .patches import Edits, Step

_VARIABLE = "NVIDIA_VISIBLE_DEVICES"


def leave_to_plugin(container: Object, path: tuple[Step, ...], edits: Edits, words: Vocabulary) -> None:
    """For a container that is allocated cards: its own value would overwrite the device plugin's."""
    _replace(container, [], path, edits, words)


def hide_cards(container: Object, path: tuple[Step, ...], edits: Edits, words: Vocabulary) -> None:
    """For a container that asks us for none."""
    if not _administers_the_node(container):
        wanted: list[Object] = [] if _gets_cards_otherwise(container, words) else [{"name": _VARIABLE, "value": "void"}]
        _replace(container, wanted, path, edits, words)


def _replace(container: Object, wanted: list[Object], path: tuple[Step, ...], edits: Edits, words: Vocabulary) -> None:
    written = container.get("env") or []
    found = [entry for entry in written if entry["name"] == _VARIABLE]
    if found == wanted:
        return
    edits.set(*path, "env", value=[entry for entry in written if entry["name"] != _VARIABLE] + wanted)
    if any(entry.get("value") not in ("none", "void") for entry in found):
        edits.warnings.append(
            f"container {container['name']}: {_VARIABLE} is ignored; ask for cards with {words.count}"
        )


def _gets_cards_otherwise(container: Object, words: Vocabulary) -> bool:
    """A MIG instance or another plugin's resource arrives in the variable that we would overwrite."""
    others = (name for name, amount in resources_of(container).items() if name not in words.largest and amount != "0")
    return any(name.startswith("nvidia.com/") for name in others)


def _administers_the_node(container: Object) -> bool:
    context = container.get("securityContext") or {}
    return bool(context.get("privileged")) or "SYS_ADMIN" in (context.get("capabilities") or {}).get("add", ())
