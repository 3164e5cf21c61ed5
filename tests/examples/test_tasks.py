"""Tasks and plays, through ansible-playbook."""

import json
import sys

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from tests.support.examples import examples_of, for_each
from tests.support.programs import run
from tests.support.runtimes import PACKAGED_CRIO, V2, runc

TASKS = [task for example in examples_of("tasks") for task in example.data]


def module_of(task):
    (name,) = (key for key in task if "." in key)
    return name


def test_each_task_has_its_modules_documented_options():
    manual = json.loads(run("ansible-doc", "--json", *{module_of(task) for task in TASKS}))
    for task in TASKS:
        options = manual[module_of(task)]["doc"]["options"]
        assert ArgumentSpecValidator(options).validate(task[module_of(task)] or {}).error_messages == [], task


def test_our_modules_run_their_examples(tmp_path):
    tasks = []
    for number, task in enumerate(task for task in TASKS if module_of(task).startswith("hami.gpu.")):
        (folder := tmp_path / str(number)).mkdir()
        tasks.append(made_harmless(task, folder))
    variables = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, "ansible_become": False}
    handlers = [{"name": name, "debug": {}} for name in {task["notify"] for task in tasks if "notify" in task}]
    play = {"hosts": "all", "gather_facts": False, "vars": variables, "tasks": tasks, "handlers": handlers}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    run("ansible-playbook", "-i", "node,", tmp_path / "play.yml")


def made_harmless(task, folder):
    """With files in the folder in place of this machine's, and with what must come of it."""
    name = module_of(task)
    given, task = task[name] or {}, task | {"register": "it"}
    match name.removeprefix("hami.gpu."):
        case "containerd_config":
            (path := folder / "config.toml").write_text(f"version = 2\n{runc(V2)}\n")
            options = {"containerd_version": "2.1"} | given | {"path": str(path)}
            return task | {name: options, "failed_when": "it is not changed"}
        case "crio_config":
            (folder / "crio.conf").write_text(PACKAGED_CRIO)
            return task | {name: given | {"path": str(folder / "crio.conf.d")}, "failed_when": "it is not changed"}
        case "selinux_label":
            return task | {"check_mode": True}
        case "cluster_policy" | "scc":
            # They turn to the cluster once their arguments have passed.
            return task | {"failed_when": "'no-kubeconfig cannot be used' not in it.msg"}
    raise AssertionError(f"nothing runs the examples of {name}")


@for_each("plays")
def test_ansible_loads_the_plays(example, tmp_path):
    (tmp_path / "plays.yml").write_text(example.text)
    assert "hami.gpu.preflight :" in run("ansible-playbook", "--list-tasks", tmp_path / "plays.yml")
