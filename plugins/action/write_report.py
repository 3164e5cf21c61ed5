"""Writes the report. It changes nothing in the cluster or on a node, so it never counts as a change."""

from dataclasses import dataclass
from pathlib import Path

from ..plugin_utils.action import Result
from ..plugin_utils.doctor.action import ExaminingAction
from ..plugin_utils.doctor.parts import Part
from ..plugin_utils.errors import SiteError
from ..plugin_utils.report.building import build_report
from ..plugin_utils.report.fetching import fetch_metrics
from ..plugin_utils.report.files import PAGE, write_report
from ..plugin_utils.report.sizes import Size
from ..plugin_utils.report.summary import summary_lines
from ..plugin_utils.report.use import Answers


@dataclass(frozen=True)
class Options:
    snapshot: str
    report_dir: str
    report_sizes: list[Size]
    report_seconds: int


class ActionModule(ExaminingAction):
    def act(self) -> Result:
        options = self.settings.of(Options)
        if not options.report_dir:
            raise SiteError("hami_report_dir is empty. Name a folder, or leave the variable out.")
        snapshot = self.snapshot()
        if snapshot.cluster_problem:
            raise SiteError(f"No report was written. {snapshot.cluster_problem}")
        if options.snapshot:
            source, answers = Path(options.snapshot).name, Answers(otherwise="a saved snapshot holds no use")
        else:
            agents, nodes = snapshot.parts[Part.AGENT], snapshot.cluster.nodes
            source, answers = self.cluster.host, fetch_metrics(self.cluster, agents, nodes, options.report_seconds)
        report, page = build_report(snapshot, answers, source, options.report_sizes), Path(options.report_dir, PAGE)
        if not self.check_mode:
            write_report(report, page.parent)
        ending = (
            "Check mode writes no file." if self.check_mode else f"Open {page.absolute()}; JSON and CSV lie beside it."
        )
        self.say(*summary_lines(report), ending)
        return {"page": str(page.absolute())}
