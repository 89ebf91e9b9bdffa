"""Fails each allocation in turn. The program has to say so or carry on, and leak nothing."""

import contextlib
import itertools
import json
import os
import queue
import re
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from recordings import heimdall, wav
from rig import BUILD, Daemon, run, write_config
from scenes import finds, frame, microphone_samples, microphones, ula, ula_samples

FAULTY_DAEMON = [BUILD / "doad-faulty"]
SAMPLES = ula_samples(20)


def fail_in_turn(attempt):
    """`attempt` takes an environment, and returns the exit status and stderr."""
    for doomed in itertools.count(1):
        status, log = attempt({"DOAD_FAIL_ALLOCATION": str(doomed)})
        story = f"with allocation {doomed} failing, the status was {status}:\n{log}"
        report = re.search(r"allocations: (\d+), leaked: 0\n\Z", log)
        assert report, story
        if int(report[1]) < doomed:
            assert status == 0 and doomed > 10, story
            return
        assert status == 0 or (status == 1 and "memory" in log), story


def fail_command_in_turn(program, *arguments, writes=None, **variables):
    """A file that the command `writes` counts as a part of its output."""

    def output(result):
        if not writes or not writes.exists():
            return result.stdout
        written = writes.read_bytes()
        writes.unlink()
        return result.stdout, written

    expected = output(run(program, *arguments, check=True))

    def attempt(environment):
        result = run(f"{program}-faulty", *arguments, env=os.environ | variables | environment)
        assert output(result) == expected or result.returncode != 0, environment
        return result.returncode, result.stderr

    fail_in_turn(attempt)


def test_loading_a_config(tmp_path):
    (tmp_path / "phases.json").write_text(json.dumps({"phase_deg": [0, 5]}))
    path = write_config(
        tmp_path / "doad.json",
        ula(2, channels=[1, 0], calibration="phases.json"),
        inputs=[{"bind": "ipc://@doad", "raw": {"array": "array0", "snapshots": 8}}],
    )
    fail_command_in_turn("doad", "-c", path, "--check")


def estimate_in_turn(folder, *arguments, array=None, **options):
    path = write_config(folder / "doad.json", {**(array or ula()), "averaging": 0.5}, threads=2)
    fail_command_in_turn(
        "doactl", "estimate", "-c", path, *arguments, DOAD_SPARE_PARSING="1", **options
    )


@pytest.mark.parametrize("order", ["C", "F"])
def test_estimating_from_npy(tmp_path, order):
    np.save(tmp_path / "scene.npy", np.array([SAMPLES, SAMPLES], order=order))
    estimate_in_turn(tmp_path, tmp_path / "scene.npy")


def test_estimating_from_sigmf(tmp_path):
    about = {"global": {"core:datatype": "cf32_le", "core:num_channels": 8}}
    (tmp_path / "scene.sigmf-meta").write_text(json.dumps(about))
    (tmp_path / "scene.sigmf-data").write_bytes(SAMPLES.T.tobytes())
    estimate_in_turn(tmp_path, "--snapshots", 32, tmp_path / "scene.sigmf-meta")


def test_estimating_from_an_archive_of_a_collection(tmp_path):
    with tarfile.open(tmp_path / "scene.sigmf.gz", "w:gz") as archive:
        for i in range(2):
            about = {"core:datatype": "cf32_le", "spatial:channel_index": i}
            (tmp_path / "meta").write_text(json.dumps({"global": about}))
            SAMPLES[i].tofile(tmp_path / "data")
            for half in ("meta", "data"):
                archive.add(tmp_path / half, f"{i}.sigmf-{half}")
    estimate_in_turn(tmp_path, tmp_path / "scene.sigmf.gz", array=ula(2))


def test_estimating_from_a_matlab_file_for_each_channel(tmp_path):
    files = [tmp_path / f"{i}.mat" for i in range(2)]
    for file, samples in zip(files, SAMPLES, strict=False):
        scipy.io.savemat(file, {"x": samples}, do_compression=True)
    estimate_in_turn(tmp_path, *files, array=ula(2))


def test_estimating_from_wav_with_a_wideband_array(tmp_path):
    (tmp_path / "room.wav").write_bytes(wav(microphone_samples(20, seconds=0.2)))
    estimate_in_turn(tmp_path, "--snapshots", 1600, tmp_path / "room.wav", array=microphones())


def test_estimating_from_heimdall(tmp_path):
    (tmp_path / "run.iq").write_bytes(heimdall(10) + heimdall(20))
    estimate_in_turn(tmp_path, tmp_path / "run.iq", array=ula(5))


@pytest.mark.parametrize("wideband", [False, True])
def test_estimating_spectra(tmp_path, wideband):
    array, samples = (microphones(), microphone_samples(20)) if wideband else (ula(), SAMPLES)
    np.save(tmp_path / "scene.npy", samples)
    spectra = tmp_path / "spectra.npy"
    options = "--sample-rate", 16_000, "--snapshots", 0, "--spectrum", spectra
    estimate_in_turn(tmp_path, *options, tmp_path / "scene.npy", array=array, writes=spectra)


def becomes_ready(daemon):
    """False where it exits instead."""
    while daemon.process.poll() is None:
        with contextlib.suppress(queue.Empty):
            if daemon.heard.get(timeout=0.02).startswith("READY=1"):
                return True
    return False


def answers(daemon):
    """A frame may get an error for want of memory, but the next one then gets its result."""
    answer = daemon.ask(frame(SAMPLES))
    return finds(daemon.ask(frame(SAMPLES)) if answer.get("code") == "no_memory" else answer, 20)


def serve(daemon):
    if not becomes_ready(daemon):
        return
    assert answers(daemon)
    # With no memory for a page, the daemon hangs up.
    with contextlib.suppress(ConnectionError):
        assert daemon.status()["backend"]
        assert daemon.get("/")[0] == daemon.get("/live/array0")[0] == 200
    assert answers(daemon)
    daemon.begin_reload(ula(name="renamed"))
    if becomes_ready(daemon):
        assert answers(daemon)
        daemon.stop()


def test_starting_serving_reloading_and_stopping(peers):
    def attempt(environment):
        with tempfile.TemporaryDirectory(prefix="doad") as folder:
            environment |= {"DOAD_SPARE_PARSING": "1"}
            daemon = Daemon(
                Path(folder),
                peers,
                ula(),
                environment=environment,
                command=FAULTY_DAEMON,
                threads=2,
            )
            try:
                serve(daemon)
                return daemon.process.returncode, daemon.log()
            finally:
                daemon.close()
                peers.close_sockets()

    fail_in_turn(attempt)
