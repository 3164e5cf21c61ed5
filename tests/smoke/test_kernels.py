import subprocess
from importlib.metadata import distribution

import pytest

from hami.smoke.kernels import PTX_PATH


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90", "sm_120"])
def test_nvidias_assembler_accepts_the_kernels(architecture, tmp_path):
    ptxas = distribution("nvidia-cuda-nvcc").locate_file("nvidia/cu13/bin/ptxas")
    command = [ptxas, f"-arch={architecture}", "--warning-as-error", PTX_PATH, "-o", tmp_path / "kernels.cubin"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
