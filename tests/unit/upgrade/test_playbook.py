import yaml

from ansible_collections.hami.gpu.plugins.plugin_utils.paths import ROOT


def steps_of(playbook):
    plays = yaml.safe_load((ROOT / f"playbooks/{playbook}.yml").read_text())
    return [
        (play["hosts"], role if isinstance(role, str) else role["role"]) for play in plays for role in play["roles"]
    ]


def test_upgrade_takes_every_step_of_site_so_that_site_finds_nothing_left():
    own = {"hami.gpu.upgrade", "hami.gpu.upgrade_summary"}
    steps = [
        (hosts, role.replace("upgrade_plan", "preflight")) for hosts, role in steps_of("upgrade") if role not in own
    ]
    # Ascend nodes run nothing of ours.
    assert steps == [step for step in steps_of("site") if "npu" not in " ".join(step)]
