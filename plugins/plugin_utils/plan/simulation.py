"""The Helm values for simulated GPUs. The chart derives the agent's driver root from them."""

from .images import ImagePlan
from .survey import Survey
from .values import Values, delivered_image


def simulation_values(survey: Survey, image: ImagePlan) -> Values:
    simulator = {
        "enabled": True,
        "image": delivered_image(image.reference, survey.side_loads and not survey.settings.simulate_image),
        "nodeSelector": dict(survey.selector),
        "cards": survey.simulator_values["cards"],
    }
    if socket := next((host.nri["socket_path"] for host in survey.hosts.values() if host.nri), None):
        simulator["nri"] = {"socketPath": socket}
    return {"mockDevicePlugin": simulator, "devicePlugin": {"runtimeClassName": "", "deviceListStrategy": "envvar"}}
