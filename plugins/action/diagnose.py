"""Names what is broken. Changes nothing but the files that it is asked for."""

import re
from dataclasses import dataclass

from ..plugin_utils.action import Result
from ..plugin_utils.doctor.action import ExaminingAction
from ..plugin_utils.doctor.diagnosis import diagnose
from ..plugin_utils.doctor.storage import save, write_json
from ..plugin_utils.doctor.wording import as_document, describe, describe_pod, verdict
from ..plugin_utils.errors import SiteError


@dataclass(frozen=True)
class Options:
    pod: str
    doctor_json: str
    doctor_save: str


class ActionModule(ExaminingAction):
    def act(self) -> Result:
        options = self.settings.of(Options)
        if options.pod and not re.fullmatch(r"[a-z0-9-]+/[a-z0-9.-]+", options.pod):
            raise SiteError(f"hami_pod is {options.pod!r}. Write it as namespace/name.")
        snapshot = self.snapshot(options.pod)
        diagnosis = diagnose(snapshot, options.pod)
        self.say(*describe_pod(snapshot, options.pod), *describe(diagnosis))
        if options.doctor_save:
            save(snapshot, options.doctor_save)
        if options.doctor_json:
            write_json(as_document(diagnosis), options.doctor_json, indent=2)
        return {"failed": diagnosis.is_broken, "msg": verdict(diagnosis)}
