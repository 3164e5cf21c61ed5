import pytest

from hami.model.grants import HAMI_DEVICES_ANNOTATION, Slice
from hami.model.pods import read_pod
from tests.support.objects import container, pod

A, B = Slice("GPU-a", 1000, 10), Slice("GPU-b", 2000, 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("GPU-a,NVIDIA,1000,10:;;GPU-a,NVIDIA,1000,10:GPU-b,NVIDIA,2000,0:;", {"init": (A,), "main": (A, B)}),
        (";GPU-b,NVIDIA,2000,0:;", {"init": (), "main": (B,)}),
        (f"GPU-a,NVIDIA,{'9' * 5000},1:;,,,", {"init": (), "main": ()}),
    ],
    ids=["current", "without init containers", "malformed"],
)
def test_hamis_slices_reach_the_containers_that_asked(text, expected):
    containers, annotations = (container("proxy"), container(gpu=2)), {HAMI_DEVICES_ANNOTATION: text}
    item = pod("old", *containers, init=[container("init", gpu=1)], annotations=annotations, nodeName="n1")
    assert read_pod(item).inherited == expected


def test_a_request_that_never_reaches_the_device_plugin_inherits_nothing():
    annotations = {HAMI_DEVICES_ANNOTATION: "GPU-a,NVIDIA,1000,10:;"}
    assert not read_pod(pod("new", container(gpumem=1000), annotations=annotations, nodeName="n1")).inherited
