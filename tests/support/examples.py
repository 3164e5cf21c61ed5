"""Every example that users are shown, by kind."""

import ast
import re
import shlex
from dataclasses import dataclass
from functools import cached_property

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.support.programs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_VALUES = yaml.safe_load((ROOT / "runtime/chart/values.yaml").read_bytes())
_MANIFESTS = {"Pod": "workload", "Deployment": "workload", "ResourceQuota": "quota"}


@dataclass(frozen=True)
class Example:
    file: str
    line: int
    language: str
    text: str

    @property
    def data(self):
        return yaml.safe_load(self.text)

    @cached_property
    def kind(self):
        if self.language != "yaml":
            return {"sh": "commands", "python": "python", "text": "output", "": "output"}.get(self.language)
        match self.data:
            case {"apiVersion": _, "kind": kind}:
                return _MANIFESTS.get(kind)
            case {"all": _}:
                return "inventory"
            case [{"ansible.builtin.import_playbook": _}, *_]:
                return "plays"
            case [{}, *_]:
                return "tasks"
            case {**table} if all(name.startswith("hami_") for name in table):
                return "variables"
            case {**table} if table.keys() & _VALUES.keys():
                return "values"
        return None

    @property
    def commands(self):
        """Each as its words, with pipelines and lists taken apart."""
        for line in self.text.replace("\\\n", " ").splitlines():
            words, lexer = [], shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            for word in (*lexer, ";"):
                if word not in (";", "|", "&&"):
                    words.append(word)
                elif words:
                    yield words
                    words = []


def _find():
    for page in PAGES:
        for token in MarkdownIt().parse(page.read_text()):
            if token.type in ("fence", "code_block"):
                yield Example(page.name, token.map[0] + 1, token.info, token.content)
    for path in sorted(ROOT.glob("plugins/modules/*.py")):
        for statement in ast.parse(path.read_bytes()).body:
            match statement:
                case ast.Assign(targets=[ast.Name(id="EXAMPLES")], value=ast.Constant(value=str(text))):
                    yield Example(path.name, statement.lineno, "yaml", text)
    for path in sorted([*ROOT.glob("examples/*"), *ROOT.glob("inventory/*")]):
        yield Example(path.name, 1, "yaml", path.read_text())
    steps = re.findall(r"^  (\S.*?)  ", (ROOT / "scripts/next-steps.txt").read_text(), re.MULTILINE)
    yield Example("next-steps.txt", 1, "sh", "\n".join(steps))


EXAMPLES = list(_find())


def examples_of(kind):
    return [example for example in EXAMPLES if example.kind == kind]


def for_each(kind):
    assert examples_of(kind), kind
    return pytest.mark.parametrize("example", examples_of(kind), ids=lambda one: f"{one.file}:{one.line}")
