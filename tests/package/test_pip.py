"""`pip install` from a git URL, used from outside the tree. It needs a package index."""

import os
import subprocess
import sys

from rig import ROOT


def test_pip_installs_a_working_package(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path], check=True)
    python = tmp_path / "bin/python"
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    options = {"cwd": tmp_path, "env": {**plain, "CUDA": "0", "MAKEFLAGS": ""}, "text": True}
    subprocess.run([python, "-m", "pip", "install", f"git+file://{ROOT}"], check=True, **options)
    printed = subprocess.check_output([python, ROOT / "examples/estimate.py"], **options)
    assert printed == "a source at 25.0 degrees\n"
