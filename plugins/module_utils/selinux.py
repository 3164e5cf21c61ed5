"""The file context rule that keeps our directory's SELinux label through a relabelling of the node."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from .processes import NodeError, run

# As the chart's schema has it for devicePlugin.libPath.
OUR_DIRECTORY = r"^(/[-\w.]+)*/[-\w.]*(vgpu|hami)[-\w.]*/?$"
_SUBTREE = "(/.*)?"
_ENFORCE = Path("/sys/fs/selinux/enforce")
_CONFIG = Path("/etc/selinux/config")
_SEMANAGE = Path("/usr/sbin/semanage")


def look_at_selinux() -> dict[str, Any]:
    """Empty where SELinux is off. Reads files only, as semanage takes a second to start."""
    if not _ENFORCE.exists():
        return {}
    return {"has_semanage": _SEMANAGE.exists(), "types": local_types()}


def local_types() -> dict[str, str]:
    """The type that a local rule gives, by directory, for the directories that could be ours."""
    policies = re.findall(r"^\s*SELINUXTYPE=(\S+)", _CONFIG.read_text(), re.MULTILINE) if _CONFIG.exists() else []
    rules = _CONFIG.parent / (policies[-1] if policies else "targeted") / "contexts/files/file_contexts.local"
    text = rules.read_text(errors="replace") if rules.exists() else ""
    found = re.findall(rf"^(\S+){re.escape(_SUBTREE)}[ \t]+(\S+)$", text, re.MULTILINE)
    types = {pattern.replace("\\.", "."): _type_in(context) for pattern, context in found}
    return {directory: name for directory, name in types.items() if re.search(OUR_DIRECTORY, directory)}


def set_type(directory: str, before: str | None, after: str | None) -> None:
    """None stands for no rule. A rule that would not take effect is taken back."""
    _write_rule(directory, before, after)
    real = Path(directory).resolve()
    if after and _type_in(run("/usr/sbin/matchpathcon", "-n", str(real)).strip()) != after:
        _write_rule(directory, after, before)
        raise NodeError(f"a rule for {directory} does not decide the label of {real}. Give a path without a link")
    if real.exists():
        # Without -F it passes over container_file_t, which is a customizable type.
        run("/usr/sbin/restorecon", "-RF", str(real))


def _write_rule(directory: str, before: str | None, after: str | None) -> None:
    if not _SEMANAGE.exists():
        raise NodeError("semanage is not installed. Install the package policycoreutils-python-utils")
    change = ("--modify" if before else "--add", "--type", after) if after else ("--delete",)
    run(str(_SEMANAGE), "fcontext", *change, directory.replace(".", "\\.") + _SUBTREE, timeout=600)


def _type_in(context: str) -> str:
    return context.split(":")[2] if ":" in context else context
