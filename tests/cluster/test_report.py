import json

from hami.model.objects import condition_of
from tests.support import lab
from tests.support.objects import container

HOLD = """
import time
from hami.smoke import libraries
cuda = libraries.Cuda()
with cuda.context(0):
    assert cuda.allocate(3000 << 20)
    print("held", flush=True)
    time.sleep(3600)
"""
LARGEST_CONTEXT_MIB = 600
ON_THE_A100 = {"nvidia.com/use-gputype": "A100"}


def test_the_report_shows_real_use_and_the_room_that_the_scheduler_then_gives(tenant, tmp_path):
    image = lab.get("-n", "hami-system", "ds/hami-device-plugin")["spec"]["template"]["spec"]["containers"][0]["image"]
    holding = container(gpumem=8000, extra={"image": image, "command": ["python3", "-c", HOLD]})
    pods = {"holding": holding, "idle": container(gpumem=4000)}
    assert not tenant.create(*(lab.manifest(name, one, annotations=ON_THE_A100) for name, one in pods.items())).status
    tenant.wait_for(2)
    lab.eventually(lambda: "held" in tenant.kubectl("logs", "holding"))

    def report_with_use():
        result = lab.playbook("report", hami_report_dir=str(tmp_path), hami_report_sizes=[{"gpumem": 30000}])
        assert (result.status, result.changes) == (0, 0), result.output
        report = json.loads((tmp_path / "report.json").read_text())
        return not report["totals"]["unmeasured_nodes"] and report["totals"]["used_mib"] >= 3000 and report

    report = lab.eventually(report_with_use)
    held, idle = (row for row in report["slices"] if row["namespace"] == tenant.name)
    assert (held["granted_mib"], idle["granted_mib"], idle["used_mib"]) == (8000, 4000, 0)
    assert 3000 <= held["used_mib"] <= 3000 + LARGEST_CONTEXT_MIB
    assert f"{tenant.name}/holding" in (tmp_path / "report.html").read_text()

    # One on the L40S and two on the H100. The A100 would take one if it were empty.
    assert report["sizes"][0]["more_fit"] == 3
    assert not tenant.create(*(lab.manifest(f"more-{number}", container(gpumem=30000)) for number in range(4))).status

    def outcomes():
        more = (pod for name, pod in tenant.pods().items() if name not in pods)
        return sorted(condition_of(pod, "PodScheduled").get("status", "") for pod in more)

    lab.eventually(lambda: outcomes() == ["False", "True", "True", "True"])
