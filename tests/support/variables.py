"""Judging hami_* variables as the playbooks do, as far as that needs no cluster."""

import time

from ansible_collections.hami.gpu.plugins.plugin_utils.report.sizes import sample_pod
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.window import read_window
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import read_settings
from ansible_collections.hami.gpu.plugins.plugin_utils.site.helm import check_values
from hami.model.node_config import read_node_entries
from hami.model.pods import read_pod
from hami.model.vocabulary import STANDARD
from simulator.host.setup import Setup


def check_variables(variables):
    settings = read_settings(variables)
    if settings.values:
        check_values(settings.values, settings.simulates)
    read_node_entries(settings.values.get("devicePlugin", {}).get("nodeConfiguration", {}).get("config", ""))
    read_window(settings.everything["rollout_until"], time.time())
    for size in settings.everything["report_sizes"]:
        assert not read_pod(sample_pod(size, STANDARD)).problem
    for cards in (settings.simulate_cards, *settings.values.get("mockDevicePlugin", {}).get("nodeCards", {}).values()):
        Setup("seed", ",".join(cards)).make_cards()
