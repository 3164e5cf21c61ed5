from argparse import Namespace

from benchmarks import operations


def test_the_benchmark_takes_every_playbook_through_a_small_cluster():
    rows = operations.run(Namespace(operations_nodes=[6]))
    requests = {row.measure.partition(",")[0]: row.value for row in rows if row.measure.endswith("requests")}
    assert (len(requests), requests["upgrade of every node"] > 6, requests["uninstall"] > 6) == (6, True, True)
