"""The rollout's variables."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import SiteError
from ..settings import Settings
from ..upgrade import plugin_swap

RUNTIME, TASKS, GPU_OPERATOR, NPU_OPERATOR = "runtime", "tasks", "gpu_operator", "npu_operator"
_LEAST = {"batch_size": 1, "max_failures": 0, "drain_timeout": 1, "change_timeout": 1}


@dataclass(frozen=True)
class Options:
    rollout_change: str | None
    rollout_tasks: str
    rollout_undo_tasks: str
    rollout_name: str
    rollout_nodes: list[str]
    rollout_batch_size: int
    rollout_max_failures: int
    rollout_until: str
    rollout_reboot: str
    rollout_drain_timeout: int
    rollout_change_timeout: int
    rollout_ignore_budgets: bool
    rollout_evict_unmanaged: bool
    rollout_delete_local_data: bool
    npu_namespace: str
    npu_smoke_image: str

    @property
    def change(self) -> str:
        return self.rollout_change or (TASKS if self.rollout_tasks else RUNTIME)

    @property
    def uses_ssh(self) -> bool:
        return self.change in (RUNTIME, TASKS)

    @property
    def swaps_plugins(self) -> bool:
        return self.change in plugin_swap.KINDS

    @property
    def task_files(self) -> dict[str, str]:
        """Absolute, since Ansible would look for a relative path inside this collection."""
        given = {"tasks": self.rollout_tasks, "undo_tasks": self.rollout_undo_tasks}
        return {key: str(Path(path).absolute()) for key, path in given.items() if path}


def read_options(settings: Settings) -> Options:
    options = settings.of(Options)
    for name, least in _LEAST.items():
        if (value := getattr(options, f"rollout_{name}")) < least:
            raise SiteError(f"hami_rollout_{name} is {value}. Give {least} or more.")
    if options.change == TASKS and not options.rollout_tasks:
        raise SiteError("hami_rollout_change is tasks, but hami_rollout_tasks names no file. Set it.")
    if options.change != TASKS and (unused := next(iter(options.task_files), "")):
        raise SiteError(f"hami_rollout_{unused} would not run, as the change is {options.change}. Unset one of them.")
    if options.rollout_reboot != "auto" and not options.uses_ssh:
        raise SiteError(f"The change {options.change} does not reboot over SSH. Unset hami_rollout_reboot.")
    return options
