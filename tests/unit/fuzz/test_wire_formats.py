"""Whatever an annotation or a socket holds, its reader gives a usable answer or its one declared error."""

import json
import socket
from contextlib import suppress

import pytest

from hami.model.cards import REGISTER_ANNOTATION, encode_cards
from hami.model.grants import GRANT_ANNOTATION, HAMI_DEVICES_ANNOTATION, Slice, grant_annotations
from hami.model.node_config import NodeConfig, config_for
from hami.model.nodes import LINKS_ANNOTATION, encode_links, read_node
from hami.model.overuse import OVERUSE_ANNOTATION, Offender, OveruseReport, encode_report
from hami.model.pods import read_pod
from hami.placement.ledger import Ledger
from simulator.cluster import framing
from tests.support.damage import damaged_bytes, damaged_json, damaged_text
from tests.support.objects import A100, T4, container, node, pod

GRANTED = grant_annotations({"main": (Slice(T4.uuid, 1000, 10),)}, "n1", ["main"])
NODE_ANNOTATIONS = {
    REGISTER_ANNOTATION: encode_cards([T4, A100]),
    LINKS_ANNOTATION: encode_links({(T4.uuid, A100.uuid): 10, (A100.uuid, T4.uuid): 10}),
    OVERUSE_ANNOTATION: encode_report(OveruseReport(1.0, (Offender("u", "team", "p", "over"),))),
}


@pytest.mark.parametrize("key", NODE_ANNOTATIONS)
def test_any_node_annotation_can_be_read_and_counted(key):
    ledger = Ledger()
    for text in damaged_json(NODE_ANNOTATIONS[key]):
        read = read_node(node("n1", allocatable=20, annotations=NODE_ANNOTATIONS | {key: text}))
        ledger.set_node(read)
        assert all(card.memory_mib >= 0 and card.slots >= 0 for card in read.cards), text
        assert all(abs(score) < 2**31 for score in read.links()[0].values()), text
        assert read.overuse is None or all(isinstance(one.evidence, str) for one in read.overuse.offenders), text


@pytest.mark.parametrize(
    ("key", "texts"),
    [
        (GRANT_ANNOTATION, damaged_json(GRANTED[GRANT_ANNOTATION])),
        (HAMI_DEVICES_ANNOTATION, damaged_text(GRANTED[HAMI_DEVICES_ANNOTATION])),
        ("hami.io/device-scoring-weights", damaged_text("slot=1,core=1,memory=3")),
        ("hami.io/gpu-scheduler-policy", damaged_text("binpack,numa")),
    ],
    ids=["grant", "devices", "weights", "policy"],
)
def test_no_pod_annotation_frees_memory(key, texts):
    for text in texts:
        read = read_pod(pod("p", container(gpumem=1000, gpu=1), annotations={key: text}, nodeName="n1"))
        held = [part for grant in (read.grant, read.inherited) for parts in grant.values() for part in parts]
        assert all(0 <= part.memory_mib <= 2**24 and 0 <= part.cores <= 2**24 for part in held), text


def test_a_node_configuration_is_sound_or_refused():
    entry = {"name": "n1", "devicesplitcount": 4, "devicememoryscaling": 1.5, "filterdevices": {"index": [0]}}
    for text in damaged_json(json.dumps({"nodeconfig": [entry]})):
        with suppress(ValueError):
            config = config_for("n1", text, NodeConfig())
            assert 1 <= config.split_count <= 1000 and 0 < config.memory_scaling <= 50, text


def test_damaged_nri_frames_end_the_connection():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        for call in (1, 3):
            framing.send(theirs, framing.Message(framing.TO_PLUGIN, call, framing.REQUEST, b"body"))
        valid = ours.recv(1000)
    for data in damaged_bytes(valid, 1000):
        ours, theirs = socket.socketpair()
        with ours, theirs, pytest.raises(ConnectionError):
            theirs.sendall(data)
            theirs.shutdown(socket.SHUT_WR)
            for message in framing.receive(ours):
                assert len(message.body) < len(data)


def test_the_longest_annotation_that_a_pod_can_have_is_read():
    text = f"{'x' * 250_000};{GRANTED[HAMI_DEVICES_ANNOTATION]}"
    read = read_pod(pod("p", container(gpu=1), annotations={HAMI_DEVICES_ANNOTATION: text}, nodeName="n1"))
    assert read.inherited == {"main": (Slice(T4.uuid, 1000, 10),)}
