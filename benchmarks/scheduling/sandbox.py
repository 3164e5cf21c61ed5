"""Fetches the lab's programs, then becomes namespaces that have only loopback and take everything with them."""

import os
import sys

from lab import conda, debian, lock
from lab.errors import LabError
from lab.layout import KUBERNETES_VERSION


def main() -> None:
    held = lock.acquire()
    try:
        programs = conda.programs(KUBERNETES_VERSION)
        etcd = debian.node_tree() / "usr/bin/etcd"
    except LabError as error:
        sys.exit(str(error))
    os.close(held)
    # No proxy can be reached from inside.
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment["PATH"] = f"{programs}:{os.environ['PATH']}:/usr/sbin:/sbin"
    namespaces = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    measure = [sys.executable, "-B", "-m", f"{__package__}.measure", str(etcd), sys.argv[1]]
    os.execvpe("setpriv", ["setpriv", "--pdeathsig=KILL", *namespaces, *measure], environment)


if __name__ == "__main__":
    main()
