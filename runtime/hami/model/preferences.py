"""The pod annotations that steer placement."""

from collections.abc import Mapping
from dataclasses import dataclass

from .requests import InvalidRequest

NODE_POLICY = "hami.io/node-scheduler-policy"
CARD_POLICY = "hami.io/gpu-scheduler-policy"
POLICIES = ("binpack", "spread")

# Annotations for features that we lack, each with the values that ask for nothing.
_UNSUPPORTED = {
    "nvidia.com/vgpu-mode": ("", "hami-core"),
    "nvidia.com/numa-bind": ("", "false", "f", "0"),
    "hami.io/device-scoring-weights": ("",),
}


@dataclass(frozen=True, slots=True)
class Preferences:
    node_policy: str = ""
    card_policy: str = ""
    models: tuple[str, ...] = ()
    not_models: tuple[str, ...] = ()
    uuids: tuple[str, ...] = ()
    not_uuids: tuple[str, ...] = ()

    def allows_model(self, model: str) -> bool:
        def named_in(names: tuple[str, ...]) -> bool:
            return any(name.upper() in model.upper() for name in names)

        return (not self.models or named_in(self.models)) and not named_in(self.not_models)

    def allows_uuid(self, uuid: str) -> bool:
        return (not self.uuids or uuid in self.uuids) and uuid not in self.not_uuids


def read_preferences(annotations: Mapping[str, str]) -> Preferences:
    for key, harmless in _UNSUPPORTED.items():
        if annotations.get(key, "").strip().lower() not in harmless:
            raise InvalidRequest(f"annotation {key}: {annotations[key]} is not supported; remove it")

    def policy(key: str) -> str:
        name = annotations.get(key, "").strip()
        if name and name not in POLICIES:
            raise InvalidRequest(f"annotation {key}: {name} is not supported; write {' or '.join(POLICIES)}")
        return name

    def names(key: str) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, annotations.get(key, "").split(","))))

    return Preferences(
        node_policy=policy(NODE_POLICY),
        card_policy=policy(CARD_POLICY),
        models=names("nvidia.com/use-gputype"),
        not_models=names("nvidia.com/nouse-gputype"),
        uuids=names("nvidia.com/use-gpuuuid"),
        not_uuids=names("nvidia.com/nouse-gpuuuid"),
    )
