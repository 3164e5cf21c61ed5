"""Each command goes to its program's own parser, and what it names must exist. None is carried out."""

import argparse
import re
import runpy
import subprocess
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import pytest
from ansible.cli.doc import DocCLI
from ansible.cli.galaxy import GalaxyCLI
from ansible.cli.playbook import PlaybookCLI
from ansible.parsing.splitter import parse_kv
from ansible_builder import cli as builder

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.site.bundling import collection_files
from ansible_collections.hami.gpu.plugins.plugin_utils.site.record import NAME as RECORD
from lab import layout
from simulator.host import command as simulator_command
from simulator.host import install as simulator_install
from tests.support.chart import render
from tests.support.examples import Example, examples_of, for_each
from tests.support.programs import ROOT
from tests.support.variables import check_variables


class Parsed(BaseException):
    pass


def stop_after_parsing(start_program, arguments):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser, *_):
        # What the reader must fill in, such as a peer's PATH, is left out with its flag.
        blanks = {flag: value for flag, value in pairwise(arguments) if value.startswith("PATH")}
        for flag in blanks:
            parser._option_string_actions[flag].required = False
        parse(parser, [word for word in arguments if word not in (*blanks, *blanks.values())])
        raise Parsed

    with patch.object(argparse.ArgumentParser, "parse_args", parse_and_stop), pytest.raises(Parsed):
        start_program()


def parsed_by(kind, *words):
    program = kind(list(words))
    program.init_parser()
    return program.parser.parse_args(words[1:])


def after(flags, arguments):
    return [value for flag, value in pairwise(arguments) if flag in flags]


def takes_flags(*words):
    """Go programs refuse an unknown verb or flag before they show their help."""
    done = subprocess.run([*words, "--help"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def declares_flags(source, arguments):
    """For programs that a test must never start, as they replace the lab."""
    assert all(f'"{word}"' in (ROOT / source).read_text() for word in arguments if word.startswith("--"))


@cache
def object_names():
    return {RECORD, "hami-system", *(name for _, name in render({"mockDevicePlugin": {"enabled": True}}))}


class Shell:
    """Follows one example, with a method for each program."""

    def __init__(self, example):
        self.example, self.folder, self.tags = example, ROOT, []

    def check(self, *words):
        match words:
            case [setting, *rest] if re.match(r"[A-Z_]+=", setting):
                self.check(*rest)
            case ["sudo" | "lab/run" | "time", *rest] | ["ssh", _, *rest]:
                assert words[0] != "ssh" or words[1] in [node.name for node in layout.NODES]
                self.check(*rest)
            case [program, *arguments]:
                name = re.sub(r"\W", "_", program.removeprefix(".venv/bin/"))
                assert hasattr(self, f"on_{name}"), f"nothing checks examples of {program}"
                getattr(self, f"on_{name}")(*arguments)

    def has(self, *paths):
        assert [path for path in paths if not (self.folder / path.partition("::")[0]).exists()] == []

    def on_cd(self, folder):
        self.has(folder)
        self.folder /= folder

    def on_cp(self, source, _):
        self.has(source)

    def on__(self, script):
        assert script == ".venv/bin/activate"

    def on_make(self, *arguments):
        makefile = (self.folder / "Makefile").read_text()
        for name, is_setting, _ in (argument.partition("=") for argument in arguments):
            assert (name if is_setting else f"\n{name}:") in makefile, name

    def on_pip(self, verb, *arguments):
        pinned = "".join(path.read_text() for path in ROOT.glob("tests/*/requirements.txt"))
        assert verb == "install"
        if arguments[0] == "-r":
            self.has(*arguments[1:])
        else:
            assert all(f"{name}==" in pinned for name in arguments)

    def on_tar(self, flags, _, member):
        assert flags == "-xf" and f"{member}/galaxy.yml" in collection_files()

    def on_ansible_playbook(self, *arguments):
        options = parsed_by(PlaybookCLI, "ansible-playbook", *arguments)
        self.has(*(re.sub(r"^hami\.gpu\.(\w+)$", r"playbooks/\1.yml", name) for name in options.args))
        check_variables({name: value for text in options.extra_vars for name, value in parse_kv(text).items()})

    def on_ansible_galaxy(self, *arguments):
        parsed_by(GalaxyCLI, "ansible-galaxy", *arguments)

    def on_ansible_doc(self, *arguments):
        parsed_by(DocCLI, "ansible-doc", *arguments)

    def on_ansible_builder(self, *arguments):
        self.has(builder.parse_args(arguments).filename or "execution-environment.yml")

    def on_helm(self, *arguments):
        """Rendered in place of installed. Its values file is the block that follows it."""
        takes_flags("helm", *arguments)
        here = (self.example.file, self.example.line)
        values = next((one.text for one in examples_of("values") if one.file == here[0] and one.line > here[1]), "")
        words = [{"values.yaml": "-"}.get(word, word) for word in arguments[1:] if word != "--install"]
        command = ["helm", "template", "--kube-version=1.30.0", *words]
        done = subprocess.run(command, input=values, cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        assert all(tag in done.stdout for tag in self.tags)

    def on_kubectl(self, *arguments):
        end = arguments.index("--") if "--" in arguments else len(arguments)
        takes_flags("kubectl", *arguments[:end])
        self.has(*after(["-f"], arguments))
        assert set(re.findall(r"\bhami-[a-z-]+", " ".join(arguments))) <= object_names()
        self.check(*arguments[end + 1 :])

    def on_buildah(self, verb, *arguments):
        """Only the lab's tools bring buildah, so its flags are not checked."""
        if verb == "build":
            self.has(f"{arguments[-1]}/Containerfile", *after(["-f", "--ignorefile"], arguments))
            self.tags += after(["-t"], arguments)
        else:
            assert verb == "push" and arguments[0] in self.tags

    def on_python(self, *arguments):
        match arguments:
            case ["-m", "venv", _] | ["train.py"]:
                pass
            case ["-m", "pytest", *rest]:
                self.on_pytest(*rest)
            case ["-m", module, *rest]:
                path = module.replace(".", "/")
                self.has(f"{path}/__main__.py" if (self.folder / path).is_dir() else f"{path}.py")
                stop_after_parsing(lambda: runpy.run_module(module, run_name="__main__"), rest)
            case ["build/simulator/install", *rest]:
                stop_after_parsing(lambda: simulator_install.main(Path()), rest)
            case [script, *rest]:
                assert "parse_args" in (self.folder / script).read_text()
                with patch.object(sys, "path", [str((self.folder / script).parent), *sys.path]):
                    stop_after_parsing(lambda: runpy.run_path(str(self.folder / script), run_name="__main__"), rest)

    on_python3 = on_python

    def on_pytest(self, *arguments):
        self.has(*(word for word in arguments if word.startswith("tests")))

    def on_lab_up(self, *arguments):
        declares_flags("lab/start.py", arguments)

    def on_lab_down(self, *arguments):
        declares_flags("lab/stop.py", arguments)

    def on_nvidia_simulator(self, *arguments):
        simulator_command.make_parser().parse_args(arguments)

    def on_cat(self, path, *_):
        assert Path(path).is_relative_to(layout.STATE)

    on_chroot = on_cat

    def on_nvidia_smi(self):
        pass

    on_gunzip = on_nvidia_smi

    def on_base64(self, flag):
        assert flag == "-d"


def follow(example):
    subprocess.run(["sh", "-n"], input=example.text, text=True, check=True)
    shell = Shell(example)
    for words in example.commands:
        shell.check(*words)


@for_each("commands")
def test_the_commands_would_start(example):
    follow(example)


@pytest.mark.parametrize(
    "line",
    [
        "make demos",
        "ansible-playbook hami.gpu.install",
        "ansible-playbook hami.gpu.site --dry-run",
        "ansible-playbook hami.gpu.rollout -e hami_rollout_change=drivers",
        "lab/run kubectl get pods --all-namespace",
        "kubectl logs ds/hami-agent",
        "kubectl exec a -- nvidia-simulator break 1",
        "helm install hami runtime/chart",
        ".venv/bin/python -m benchmarks --suite none",
        "make shim && frobnicate",
    ],
)
def test_a_wrong_command_would_fail(line):
    with pytest.raises((AssertionError, SiteError, SystemExit)):
        follow(Example("page.md", 1, "sh", line))
