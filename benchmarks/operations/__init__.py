"""What `rollout`, `upgrade` and `uninstall` cost the controller and the API server as a cluster grows.

The cluster is in memory and obeys at once, so waiting, SSH, Helm and Ansible's own work are left out.
"""

import argparse
import gc
import time
from collections.abc import Iterator
from unittest.mock import patch

from ..rows import Row

SIZES = (20, 200, 2000)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--operations-nodes", action="append", type=int, metavar="N", help=f"default: {SIZES}")


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    from .api import Api  # Here, so that the other suites do not load Ansible.
    from .steps import steps_on

    earlier: dict[tuple[str, str], tuple[int, float]] = {}
    for size in sorted(arguments.operations_nodes or SIZES):
        api = Api(size)
        gc.freeze()  # The controller would not have the server's objects to look through.
        for name, step, is_local in steps_on(api):
            before, began = api.costs.copy(), time.process_time()
            with patch("time.sleep"):
                step()
            costs = {key: total - before[key] for key, total in api.costs.items()}
            seconds = time.process_time() - began - costs.pop("seconds")
            yield Row(f"{name}, {size:,} nodes, controller CPU ms", 1000 * seconds)
            for unit, value in costs.items():
                measure = f"{name}, {size:,} nodes, API {unit}"
                if (name, unit) in earlier:
                    # The margin is for the nodes and pods that happen to be drawn.
                    smaller, figure = earlier[name, unit]
                    limit = 1.5 * figure * (1 if is_local else size / smaller)
                    yield Row(measure, value, None, f"<= {limit:,.0f}", value <= limit)
                else:
                    yield Row(measure, value)
                earlier[name, unit] = size, value
        gc.unfreeze()
