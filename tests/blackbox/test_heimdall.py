"""The KrakenSDR: its files, and connections that break."""

import socket

import numpy as np
import pytest
from clients import doactl_running, frames_sent, refusal_of
from recordings import heimdall
from rig import PATIENCE_S, parse_json, run, write_config
from scenes import CARRIER_HZ, finds, ula, ula_samples

WITHOUT_BEARING = [
    heimdall(0, at_4=3),
    heimdall(0, 0, at_4=1, at_100=0),
    heimdall(0, at_236=0),
    heimdall(0, at_240=0),
    heimdall(0, at_248=1),
]


def test_only_frames_with_a_bearing_are_sent(peers, tmp_path):
    path = tmp_path / "RUN.IQ"
    path.write_bytes(b"".join([heimdall(10), *WITHOUT_BEARING, heimdall(-40, 256)]))
    frames = frames_sent(peers, tmp_path, ula(5), "send", "--snapshots", 256, path, count=3)
    assert np.array_equal(frames[1].samples, ula_samples(10, elements=5, snapshots=512)[:, 256:])
    assert np.array_equal(frames[2].samples, ula_samples(-40, elements=5, snapshots=256))
    assert (frames[0].frequency_hz, frames[0].rate_hz) == (CARRIER_HZ, 2.4e6)


def test_a_frames_time_is_its_first_samples(peers, tmp_path):
    (tmp_path / "run.iqf").write_bytes(heimdall(0, 2400))
    options = "--snapshots", 1200, tmp_path / "run.iqf"
    frames = frames_sent(peers, tmp_path, ula(5), "send", *options, count=2)
    assert [frame.time_ns for frame in frames] == [1_233_000_000, 1_233_500_000]


def test_the_recorders_files_are_read_by_number_and_overdrive_is_shown(tmp_path):
    for i in range(12):
        frame = heimdall(5 * i, at_104=0b01001 * (i in (3, 4)))
        (tmp_path / f"run_{i}.iqf").write_bytes(frame + bytes(2**18))  # as the recorder pads it
    config, files = write_config(tmp_path / "doad.json", ula(5)), sorted(tmp_path.glob("*.iqf"))
    result = run("doactl", "estimate", "-c", config, *files)
    answers = map(parse_json, result.stdout.splitlines())
    assert [finds(answer, 5 * i) for i, answer in enumerate(answers)] == [True] * 12
    assert result.stderr.count("overdrive on channel 0, 3,") == 1
    assert "2 of 12 frames were overdriven" in result.stderr
    (tmp_path / "all.iq").write_bytes(b"".join(file.read_bytes() for file in files))
    assert (
        len(run("doactl", "estimate", "-c", config, tmp_path / "all.iq").stdout.splitlines()) == 12
    )
    (tmp_path / "run_7.iqf").write_bytes(heimdall(0)[:-1])
    assert "run_7.iqf is cut short" in refusal_of("estimate", config, *files)


@pytest.mark.parametrize(
    "content, cause",
    [
        (heimdall(0) + heimdall(0)[:-1], "cut short"),
        (heimdall(0) + heimdall(0)[:100], "cut short"),
        (heimdall(0) + bytes(2000), "sync word"),
        (heimdall(0, at_100=8), "8-bit"),
        (heimdall(0, at_64=2**32 - 1), "limits"),
        (b"".join(WITHOUT_BEARING), "no samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.iq").write_bytes(content)
    config = write_config(tmp_path / "doad.json", ula(5))
    message = refusal_of("estimate", config, tmp_path / "bad.iq")
    assert "bad.iq" in message and cause in message


@pytest.fixture
def receiver():
    """A port that refuses connections until it is told to listen."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(PATIENCE_S)
        yield server


def address_of(server):
    return f"heimdall://127.0.0.1:{server.getsockname()[1]}"


def serve(server, *frames):
    """One connection, with a frame for each request."""
    server.listen()
    with server.accept()[0] as client:
        client.settimeout(PATIENCE_S)
        for i, frame in enumerate(frames):
            assert client.recv(100) == (b"IQDownload" if i else b"streaming")
            client.sendall(frame)


def test_send_outlives_a_late_start_and_broken_connections(start, receiver):
    daemon = start(ula(5))
    with doactl_running("send", "-c", daemon.config, address_of(receiver)) as sender:
        assert "trying again" in sender.stderr.readline()
        serve(receiver, heimdall(10), *WITHOUT_BEARING, heimdall(20), heimdall(0)[:5000])
        serve(receiver, bytes(1024))
        serve(receiver, heimdall(30))
        answers = daemon.answers(3)
        receiver.close()
        sender.terminate()
        assert sender.wait(PATIENCE_S) == 0
    assert [finds(a, 10 + 10 * a["sequence"]) for a in answers] == [True] * 3


def test_estimate_answers_a_live_frame_at_once(tmp_path, receiver):
    config = write_config(tmp_path / "doad.json", ula(5))
    with doactl_running("estimate", "-c", config, "--frames", 2, address_of(receiver)) as process:
        for azimuth_deg in (-15, 45):
            serve(receiver, heimdall(azimuth_deg))
            assert finds(parse_json(process.stdout.readline()), azimuth_deg)
        assert process.wait(PATIENCE_S) == 0


@pytest.mark.parametrize("address", ["", ":5000", "127.0.0.1:0", "127.0.0.1:port"])
def test_a_bad_address_is_refused(tmp_path, address):
    config = write_config(tmp_path / "doad.json", ula(5))
    assert "HOST:PORT" in refusal_of("send", config, f"heimdall://{address}")
