"""Has make build libdoad and the module on it, and puts both into the wheel."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent


class BuildByMake(build_ext):  # type: ignore[misc]
    def run(self) -> None:
        package = ROOT / "python" if self.inplace else Path(self.build_lib)
        with tempfile.TemporaryDirectory(prefix="doad-build") as build:
            settings = [f"BUILD={build}", f"PYTHON_INCLUDE={sysconfig.get_path('include')}"]
            command = ["make", f"-j{len(os.sched_getaffinity(0))}", "python", *settings]
            subprocess.run(command, cwd=ROOT, check=True, env={"CFLAGS": "-O3", **os.environ})
            (package / "doad/libdoad-cuda.so").unlink(missing_ok=True)  # an earlier build's
            for built in Path(build, "python/doad").glob("*.so*"):
                shutil.copy(built, package / "doad")


setup(
    version=(ROOT / "Makefile").read_text().partition("\nVERSION := ")[2].split()[0],
    ext_modules=[Extension("doad._native", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildByMake},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if sys.version_info >= (3, 11) else {},
)
