"""Writes the bundle, unless the file already holds what is wanted."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.errors import SiteError
from ..plugin_utils.plan.delivery import Delivery
from ..plugin_utils.plan.images import architectures_of
from ..plugin_utils.site.bundle import Bundle, is_bundle, read_bundle, sha256_of
from ..plugin_utils.site.bundling import Wanted, digest_of_inputs, make_bundle, wanted_images


@dataclass(frozen=True)
class Targets:
    bundle_kubernetes: list[object]
    bundle_architectures: list[str]


class ActionModule(ControllerAction):
    def act(self) -> Result:
        path, wanted = self._path(), self._wanted()
        bundle = _current(path, wanted)
        changed = bundle is None
        if changed and self.check_mode:
            images = [f"- {image.name} {image.version} for {', '.join(image.architectures)}" for image in wanted]
            self.say(f"A real run would write {path} with this collection and:", *images)
            return {"changed": True}
        bundle = bundle or make_bundle(self.settings, path, wanted, self.scratch, self.say)
        sha256 = sha256_of(path)
        self.say(
            f"{path} ({path.stat().st_size >> 20} MiB) holds this collection and:",
            *(f"- {image.name}:{image.tag} for {', '.join(image.architectures)}" for image in bundle.images),
            f"Install with: ansible-playbook hami.gpu.site -e hami_bundle={path.name} -e hami_bundle_sha256={sha256}",
        )
        return {"changed": changed, "path": str(path), "sha256": sha256, "images": asdict(bundle)["images"]}

    def _path(self) -> Path:
        delivery = self.settings.of(Delivery)
        path = delivery.bundle_path if delivery.bundle else Path.cwd() / "hami-gpu-bundle.tar"
        if not path.parent.is_dir():
            raise SiteError(f"The folder {path.parent} does not exist. Create it, or change hami_bundle.")
        if path.exists() and not is_bundle(path):
            raise SiteError(
                f"{path} exists and is not a bundle, so it was left alone. Set hami_bundle to another file."
            )
        return path

    def _wanted(self) -> list[Wanted]:
        targets = self.settings.of(Targets)
        if targets.bundle_kubernetes:
            return wanted_images(self.settings, targets.bundle_kubernetes, targets.bundle_architectures or ["amd64"])
        try:
            nodes = self.cluster.items("/api/v1/nodes")
        except SiteError as error:
            raise SiteError(f"{error}\nTo bundle without a cluster, set hami_bundle_kubernetes.") from error
        return wanted_images(
            self.settings, [self.cluster.version], targets.bundle_architectures or architectures_of(nodes)
        )


def _current(path: Path, wanted: list[Wanted]) -> Bundle | None:
    with suppress(SiteError):  # One that is absent or damaged is written anew.
        if (bundle := read_bundle(path)).inputs == digest_of_inputs(wanted):
            return bundle
    return None
