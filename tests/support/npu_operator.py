"""A stand-in for the Ascend NPU Operator, written from its vendor's guide. Run it under lab/run.

`install NODE` gives a lab node what the Operator would. `serve NODE` carries out one approved reboot transaction.
"""

import json
import subprocess
import sys
import time

APPROVAL, TRANSACTION = "npu.openfuyao.com/approve-reboot", "npu.openfuyao.com/reboot-required"
RESOURCE = "huawei.com/Ascend910"
# Like Ascend's runtime, it gives each container npu-smi.
RUNTIME = """#!/usr/bin/python3
import json, os, sys
if "create" in sys.argv:
    path = sys.argv[sys.argv.index("--bundle") + 1] + "/config.json"
    spec = json.load(open(path))
    spec["mounts"].append({"source": "/opt/npu-smi", "destination": "/usr/local/bin/npu-smi", "options": ["bind"]})
    with open(path, "w") as file:
        json.dump(spec, file)
os.execvp("runc", ["runc", *sys.argv[1:]])
"""
OBJECTS = """
{apiVersion: v1, kind: Namespace, metadata: {name: npu-operator}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: ascend}, handler: ascend}
"""


def run(*command, stdin="", check=True):
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=check).stdout


def look(name):
    return json.loads(run("kubectl", "get", "node", name, "-o", "json"))


def wait(condition):
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("the stand-in gave up waiting")
        time.sleep(0.5)


def offer(name, count):
    amounts = {RESOURCE: str(count)}
    patch = json.dumps({"status": {"capacity": amounts, "allocatable": amounts}})
    run("kubectl", "patch", "node", name, "--subresource=status", "--type=merge", "-p", patch)


def install(name):
    for path, text in {"/usr/local/bin/ascend-docker-runtime": RUNTIME, "/opt/npu-smi": "#!/bin/sh\necho OK\n"}.items():
        run("ssh", name, f"cat > {path} && chmod 755 {path}", stdin=text)
    config = run("ssh", name, "cat /etc/containerd/config.toml")
    tables = config[config.rindex("\n", 0, config.index("runtimes.runc]")) :].replace(
        "runtimes.runc", "runtimes.ascend"
    )
    handler = tables.replace("SystemdCgroup", "BinaryName = '/usr/local/bin/ascend-docker-runtime'\n  SystemdCgroup")
    run("ssh", name, "cat >> /etc/containerd/config.toml && systemctl restart containerd", stdin=handler)
    run("kubectl", "apply", "-f", "-", stdin=OBJECTS)
    offer(name, 8)


def serve(name):
    wait(lambda: look(name)["metadata"]["annotations"].get(APPROVAL) == "true")
    before = look(name)
    if not before["spec"].get("unschedulable") or RESOURCE in run(
        "kubectl", "get", "pods", "-A", "-o", "json", f"--field-selector=spec.nodeName={name}"
    ):
        sys.exit(f"{name} was approved before it was drained")
    # It leaves the approval where it is, as the guide warns that the real one can.
    run("kubectl", "label", "node", name, f"{TRANSACTION}=true")
    offer(name, 0)
    run("ssh", name, "systemctl reboot", check=False)
    wait(lambda: look(name)["status"]["nodeInfo"]["bootID"] != before["status"]["nodeInfo"]["bootID"])
    run("kubectl", "label", "node", name, f"{TRANSACTION}-")
    wait(lambda: APPROVAL not in look(name)["metadata"]["annotations"])
    offer(name, 8)  # Last, so that a rollout which does not wait for them finds none.


if __name__ == "__main__":
    {"install": install, "serve": serve}[sys.argv[1]](sys.argv[2])
