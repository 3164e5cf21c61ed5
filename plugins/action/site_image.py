"""Builds the planned images, into the registry or into archives for the nodes."""

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.site.image import build_and_push


class ActionModule(ControllerAction):
    def act(self) -> Result:
        needed = [image for image in self.arguments["plan"]["images"].values() if image["push"] or image["load_onto"]]
        for image in () if self.check_mode else needed:
            transport = "docker://" if image["push"] else f"oci-archive:{self.scratch / image['name']}.tar:"
            destination = transport + image["reference"]
            build_and_push(image["name"], self.settings.image_base, image["architectures"], destination, self.say)
        return {"changed": bool(needed), "archives": str(self.scratch)}
