"""What `doactl estimate` writes besides JSON: CSV, and the spectrum as .npy."""

import csv
import io
import json
import resource
import signal

import numpy as np
import pytest
from clients import doactl_running, output_of, refusal_of
from rig import PATIENCE_S, run, write_config
from scenes import CARRIER_HZ, ula, ula_samples, ula_spectrum_db

BROKEN = np.full((8, 64), np.nan, np.complex64)
FRAMES = np.array([BROKEN, ula_samples(-30, 12), ula_samples(), BROKEN, ula_samples(55)])


@pytest.fixture
def recording(tmp_path):
    np.save(tmp_path / "run.npy", FRAMES)
    return tmp_path / "run.npy"


def rows_of(config, recording):
    result = run("doactl", "estimate", "-c", config, "--csv", recording)
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout), strict=True))


def test_csv_says_what_json_says(tmp_path, recording):
    line = ula(heading_deg=10)
    line["geometry"]["axis"] = "y"
    config = write_config(tmp_path / "doad.json", line)
    expected = [
        {**answer, **source, "source": rank, "aliases": len(source["aliases"])}
        if source
        else answer
        for answer in output_of("estimate", config, recording)
        for rank, source in enumerate(answer.get("sources") or [None])
    ]
    rows = rows_of(config, recording)
    assert [row["sequence"] for row in rows] == ["0", "1", "1", "2", "3", "4"]
    for row, wanted in zip(rows, expected, strict=True):
        filled = {key: type(wanted[key])(cell) for key, cell in row.items() if cell != ""}
        assert filled == {
            key: wanted[key]
            for key in wanted.keys() - {"index", "array_id", "heading_deg", "sources"}
        }


def test_a_name_that_looks_like_a_formula_stays_text(tmp_path, recording):
    config = write_config(tmp_path / "doad.json", ula(name="-A1"))
    assert {row["array"] for row in rows_of(config, recording)} == {"'-A1"}


def test_every_frame_has_its_spectrum_in_its_place(tmp_path, recording):
    array = ula(id=1, name="b", sources=2, scan={"azimuth_deg": [-60, 80], "step_deg": 0.5})
    config = write_config(tmp_path / "doad.json", ula(id=0), array, threads=2)
    path = tmp_path / "spectra.npy"
    answers = output_of("estimate", config, "--array", "b", "--spectrum", path, recording)
    assert answers[1]["azimuth"] == {"from_deg": -60, "step_deg": 0.5, "count": 281}

    spectra = np.load(path)
    assert (spectra.shape, spectra.dtype) == ((5, 281, 1), np.float32)
    assert np.isnan(spectra[[0, 3]]).all()
    azimuths_deg = np.linspace(-60, 80, 281)
    expected_db = ula_spectrum_db(FRAMES[1], 2, azimuths_deg)
    assert np.abs(10 ** (-spectra[1, :, 0] / 10) - 10 ** (-expected_db / 10)).max() <= 1e-4
    assert azimuths_deg[spectra[4].argmax()] == 55


def test_a_spectrum_replaces_no_file(tmp_path, recording):
    config = write_config(tmp_path / "doad.json", ula())
    assert "run.npy: File exists" in refusal_of(
        "estimate", config, "--spectrum", recording, recording
    )
    assert np.array_equal(np.load(recording), FRAMES, equal_nan=True)


def test_a_grid_that_changes_is_refused(tmp_path):
    (tmp_path / "hop.sigmf-data").write_bytes(np.hstack(FRAMES[[1, 4]]).T.tobytes())
    captures = [{"core:sample_start": 64 * i, "core:frequency": CARRIER_HZ * 20**i} for i in (0, 1)]
    about = {"global": {"core:datatype": "cf32_le", "core:num_channels": 8}, "captures": captures}
    (tmp_path / "hop.sigmf-meta").write_text(json.dumps(about))
    config = write_config(tmp_path / "doad.json", ula())
    options = ["--snapshots", 64, "--spectrum", tmp_path / "out.npy", tmp_path / "hop.sigmf-meta"]
    result = run("doactl", "estimate", "-c", config, *options)
    assert result.returncode == 2 and "set scan.step_deg" in result.stderr
    assert len(np.load(tmp_path / "out.npy")) == 1


def whole_frames_in(path):
    spectra = np.load(path)
    assert path.stat().st_size == 128 + spectra.nbytes and np.isfinite(spectra).all()
    assert (spectra == spectra[0]).all()
    return len(spectra)


@pytest.fixture
def long_run(tmp_path):
    """The arguments of a run that fills its pipe long before its end."""
    np.save(tmp_path / "long.npy", np.repeat(ula_samples(20, snapshots=16)[None], 5000, axis=0))
    config = write_config(tmp_path / "doad.json", ula(scan={"step_deg": 0.05}))
    return "estimate", "-c", config, "--spectrum", tmp_path / "out.npy", tmp_path / "long.npy"


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGPIPE"])
def test_an_interrupted_run_keeps_the_spectra_of_its_answers(tmp_path, long_run, name):
    number = signal.Signals[name]
    with doactl_running(*long_run, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as job:
        assert all(job.stdout.readline() for _ in range(20))
        if name == "SIGPIPE":
            job.stdout.close()
        else:
            job.send_signal(number)
        assert job.wait(PATIENCE_S) == -number
    assert 20 <= whole_frames_in(tmp_path / "out.npy") < 5000


def test_a_killed_run_leaves_a_file_that_numpy_reads(tmp_path, long_run):
    with doactl_running(*long_run) as job:
        assert all(job.stdout.readline() for _ in range(20))
    assert len(np.load(tmp_path / "out.npy")) >= 20


def test_a_file_that_cannot_grow_keeps_its_whole_frames(tmp_path, long_run):
    limit = 128 + 4 * 3601 * 7 + 1000
    result = run(
        "doactl",
        *long_run,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.returncode == 1 and "out.npy: File too large" in result.stderr
    assert whole_frames_in(tmp_path / "out.npy") == len(result.stdout.splitlines()) == 7


def test_a_run_with_no_spectrum_leaves_no_file(tmp_path):
    np.save(tmp_path / "bad.npy", BROKEN)
    config = write_config(tmp_path / "doad.json", ula())
    refusal_of("estimate", config, "--spectrum", tmp_path / "out.npy", tmp_path / "bad.npy")
    assert not (tmp_path / "out.npy").exists()
