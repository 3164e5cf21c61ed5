"""The agent's settings, as the chart's defaults make them."""

import msgspec
import yaml

from hami.agent.settings import Settings, Values
from tests.support.lab import CHECKOUT

DEFAULTS = yaml.safe_load((CHECKOUT / "runtime/chart/values.yaml").read_text())["devicePlugin"]


def agent_settings(host, **values):
    return Settings("n1", msgspec.convert(DEFAULTS | values, Values), host=host, node_config_file=host / "config.json")
