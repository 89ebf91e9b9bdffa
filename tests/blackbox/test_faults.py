"""A back end that fails or hangs gets the daemon restarted."""

import shutil
import subprocess
from pathlib import Path

import pytest
from rig import BUILD, PATIENCE_S, UNRELIABLE, eventually
from scenes import FAILING_FRAME, HANGING_FRAME, finds, frame, ula, ula_samples


@pytest.fixture
def daemon(start):
    watchdog = {"WATCHDOG_USEC": "1000000"}
    daemon = start(ula(), backend="cuda", command=[UNRELIABLE / "doad"], environment=watchdog)
    assert finds(daemon.ask(frame(ula_samples(20))), 20)
    return daemon


def test_the_default_takes_the_plug_in_where_there_is_a_driver(start, tmp_path):
    (tmp_path / "libcuda.so.1").symlink_to(UNRELIABLE / "libdoad-cuda.so")
    driver = {"LD_LIBRARY_PATH": str(tmp_path)}
    daemon = start(ula(), backend="auto", command=[UNRELIABLE / "doad"], environment=driver)
    assert "fell off the bus" in daemon.ask(FAILING_FRAME)["error"]
    assert daemon.process.wait(PATIENCE_S) == 1


@pytest.mark.parametrize("status, unused", [(999, True), (100, False)])
def test_a_gpu_that_is_present_and_fails_is_a_warning(start, tmp_path, status, unused):
    """The driver's 100 means that there is no GPU. The copy of doad finds no plug-in."""
    if not unused and Path("/proc/driver/nvidia/gpus").exists():
        pytest.skip("this machine has a GPU")
    build_driver = ["cc", "-shared", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
    source = f"int cuInit(unsigned flags) {{ return {status}; }}"
    subprocess.run(build_driver, input=source, text=True, check=True)
    command, driver = [shutil.copy(BUILD / "doad", tmp_path)], {"LD_LIBRARY_PATH": str(tmp_path)}
    daemon = start(ula(), backend="auto", command=command, environment=driver)
    assert ("did not load" in daemon.status().get("gpu_problem", "")) == unused
    assert f"doad_gpu_unused {unused:d}\n" in daemon.get("/metrics")[1]
    assert ("this machine has a GPU" in daemon.log()) == unused


def test_a_lost_gpu_answers_its_frames_and_exits_1(daemon):
    assert "fell off the bus" in daemon.ask(FAILING_FRAME)["error"]
    assert daemon.process.wait(PATIENCE_S) == 1 and "fell off the bus" in daemon.log()


def test_a_hung_worker_fails_the_health_check_and_starves_the_watchdog(daemon):
    daemon.sender.send(HANGING_FRAME)
    eventually(lambda: daemon.get("/healthz")[0] == 503)
    daemon.await_notice("STATUS=a worker")
    assert daemon.await_notice("").startswith("STATUS="), "a second went by with no WATCHDOG=1"
    daemon.kill()
