"""The manual's manifests, as they are written."""

from tests.support import lab
from tests.support.examples import examples_of


def test_the_manuals_pods_get_their_slices_and_one_waits(tenant):
    # A quota would hold back the pod that is to wait for a card.
    for kind, options in (("quota", ["--dry-run=server"]), ("workload", [])):
        for example in examples_of(kind):
            assert "Warning" not in tenant.kubectl("apply", "-f", "-", *options, stdin=example.text)
    running = tenant.wait_for(3)
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    assert sorted(int(tenant.execute(name, *query)) for name in running) == [3000, 16000, 16000]
    (waiting,) = tenant.pods("Pending")
    lab.eventually(lambda: "CardInsufficientMemory" in tenant.kubectl("events", f"--for=pod/{waiting}"))
