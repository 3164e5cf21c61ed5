"""Builds the planned image, into the registry or into an archive for the nodes."""

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.site.image import build_and_push


class ActionModule(ControllerAction):
    def act(self) -> Result:
        image = self.arguments["plan"]["image"]
        archive = self.scratch / "hami-gpu.tar"
        is_needed = bool(image["push"] or image["load_onto"])
        if is_needed and not self.check_mode:
            transport = "docker://" if image["push"] else f"oci-archive:{archive}:"
            build_and_push(self.settings.image_base, image["architectures"], transport + image["reference"], self.say)
        return {"changed": is_needed, "archive": str(archive)}
