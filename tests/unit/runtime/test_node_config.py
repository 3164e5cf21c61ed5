import json

import pytest

from hami.model.node_config import NodeConfig, config_for

SITE = NodeConfig(split_count=10, memory_scaling=1.5)
# The example in HAMi's values file, with its values for "use the site's".
HAMIS_EXAMPLE = {
    "name": "n1",
    "operatingmode": "hami-core",
    "devicememoryscaling": 0,
    "devicesplitcount": 4,
    "preconfigureddevicememory": 0,
    "enablenumatopology": False,
    "migstrategy": "none",
    "filterdevices": {"uuid": ["GPU-aa"], "index": [1]},
    "enablegetpreferredallocation": False,
}


def text_of(*entries):
    return json.dumps({"nodeconfig": entries}, indent=2)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_a_nodes_entry_wins_over_the_site_and_only_there(saved):
    text = saved(text_of(HAMIS_EXAMPLE, {"name": "n2", "deviceCoreScaling": 2}))
    assert config_for("n1", text, SITE) == NodeConfig(4, 1.5, 1, 0, ("GPU-aa",), (1,))
    assert config_for("n2", text, SITE) == NodeConfig(10, 1.5, 2)
    assert config_for("n3", text, SITE) == config_for("n1", "\n", SITE) == SITE


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("{", "not JSON"),
        ('{"nodeConfigs": []}', "must have the form"),
        (text_of({"devicesplitcount": 2}), "write the node's name"),
        (
            text_of({"name": "n9", "devicesplitcont": 2}),
            "of n9 has the unknown key devicesplitcont; write devicesplitcount",
        ),
        (text_of({"name": "n9", "devicesplitcount": "2"}), "write a whole number"),
        (text_of({"name": "n9", "filterdevices": {"index": ["0"]}}), '"index": \\[0\\]'),
        (text_of({"name": "n9", "operatingmode": "mig"}), "dynamic MIG and MPS are not supported"),
        (text_of({"name": "n9"}, {"name": "n9"}), "n9 twice"),
    ],
)
def test_a_bad_entry_says_what_to_write(text, advice):
    with pytest.raises(ValueError, match=advice):
        config_for("n1", text, SITE)
