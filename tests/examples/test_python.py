import subprocess
from types import SimpleNamespace

from tests.support.examples import for_each


@for_each("python")
def test_the_code_runs(example, tmp_path):
    """The reader's own programs are left out."""

    def run(command, **options):
        if not str(command[0]).startswith("./"):
            subprocess.run(command, check=True, **options)

    exec(example.text, {"tmp_path": tmp_path, "subprocess": SimpleNamespace(run=run)})
