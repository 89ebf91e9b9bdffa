"""With a toolkit or a GPU that is too old, make builds the CPU back end and says why."""

import os
import subprocess

import pytest
from rig import ROOT


def plan(folder, version, capability, *options):
    """What make would do with stand-ins for nvcc and nvidia-smi."""
    archs = "printf 'compute_%s\\n' 50 61 70 75 80 87 90 100"
    nvcc = f'[ "$1" = --version ] && echo "release 0.0, V{version}" || {archs}'
    for name, script in ("nvcc", nvcc), ("nvidia-smi", f"echo {capability}"):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    (folder / "obj").mkdir()
    command = ["make", "-C", ROOT, "--dry-run", f"BUILD={folder}", *options]
    environment = {"PATH": f"{folder}:{os.environ['PATH']}"}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    "version, capability, cause", [("12.6.20", "9.0", "12.6.20"), ("12.9.41", "6.1", "sm_61")]
)
def test_an_old_toolkit_or_gpu_leaves_the_cpu(tmp_path, version, capability, cause):
    made = plan(tmp_path, version, capability)
    assert made.returncode == 0 and "-gencode" not in made.stdout
    assert any("CPU back end alone" in line and cause in line for line in made.stdout.splitlines())


@pytest.mark.parametrize("capability, arch", [("8.7", 87), ("7.0", 70), ("12.0", 90), ("", 75)])
def test_any_other_gpu_gets_the_plug_in(tmp_path, capability, arch):
    assert f"code=sm_{arch} " in plan(tmp_path, "12.6.77", capability).stdout


def test_cuda_that_is_asked_for_never_falls_back(tmp_path):
    made = plan(tmp_path, "11.8.89", "9.0", "CUDA=1")
    assert made.returncode != 0 and "12.6.77 or later" in made.stderr
