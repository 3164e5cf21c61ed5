"""Builds or unpacks the planned images, into the registry or into archives for the nodes."""

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.plan.delivery import Delivery
from ..plugin_utils.plan.images import ImagePlan
from ..plugin_utils.site.bundle import extract
from ..plugin_utils.site.image import build, choose_builder, our_image, push_archive


class ActionModule(ControllerAction):
    def act(self) -> Result:
        images = (ImagePlan(**image) for image in self.arguments["plan"]["images"].values())
        needed = [image for image in images if image.push or image.load_onto]
        for image in () if self.check_mode else needed:
            self._deliver(image)
        return {"changed": bool(needed), "archives": str(self.scratch)}

    def _deliver(self, image: ImagePlan) -> None:
        archive = self.scratch / f"{image.name}.tar"
        if image.bundled_as:
            extract(self.settings.of(Delivery).bundle_path, image.bundled_as, archive)
            if image.push:
                self.say(f"Pushing {image.reference}")
                push_archive(archive, image.reference)
        else:
            builder, recipe = choose_builder(self.settings), our_image(image.name, self.settings.image_base)
            build(builder, recipe, image.architectures, image.reference, None if image.push else archive, self.say)
