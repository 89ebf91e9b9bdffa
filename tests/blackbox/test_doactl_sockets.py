"""doactl as the daemon's client: send, listen, status and keygen."""

import json
import stat
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
import zmq
from clients import doactl_running, on_terminal, output_of, refusal_of, unpack
from rig import PATIENCE_S, eventually, free_endpoint, parse_json, run, write_config
from scenes import finds, frame, ula, ula_samples


@pytest.fixture
def recording(tmp_path):
    """Three frames, from 0, 10 and 20 degrees."""
    np.save(tmp_path / "three.npy", [ula_samples(10 * i) for i in range(3)])
    return tmp_path / "three.npy"


def has_the_recording(answers):
    return [finds(answer, 10 * i) for i, answer in enumerate(answers)] == [True] * 3


@pytest.mark.parametrize("daemon_side", ["bind", "connect"])
def test_send_loses_nothing_to_a_full_ipc_queue(peers, tmp_path, daemon_side):
    np.save(tmp_path / "many.npy", np.ones((60, 8, 16), np.complex64))
    with tempfile.TemporaryDirectory() as folder:
        socket = {daemon_side: f"ipc://{folder}/in"}
        sink = peers.open(zmq.PULL, rcvhwm=1, **socket)
        config = write_config(tmp_path / "doad.json", ula(), inputs=[socket])
        with doactl_running("send", "-c", config, "--rate", 1e6, tmp_path / "many.npy") as sender:
            assert sink.poll(PATIENCE_S * 1000)
            time.sleep(0.5)  # for a sender that would leave too early
            sequences = [f.sequence for _ in range(60) for f in unpack(sink.recv())]
            assert sender.wait(PATIENCE_S) == 0
    assert sequences == list(range(60))


@pytest.mark.parametrize("side", ["bind", "connect"])
@pytest.mark.parametrize("kind", ["pull", "sub"])
def test_send_may_start_before_the_daemon(start, tmp_path, recording, side, kind):
    inputs = [{side: free_endpoint(), "socket": kind}]
    config = write_config(tmp_path / "early.json", ula(), inputs=inputs)
    with doactl_running("send", "-c", config, "--timeout", 0, recording) as sender:
        daemon = start(ula(), inputs=inputs)
        assert has_the_recording(daemon.answers(3)) and sender.wait(PATIENCE_S) == 0


@pytest.mark.parametrize("command", ["send", "sim", "listen", "status"])
def test_an_absent_daemon_is_reported(recording, command):
    sockets = [{"bind": f"ipc://{name}"} for name in ("in", "out")]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        path = Path(folder) / "doad.json"
        config = write_config(path, ula(), inputs=sockets[:1], outputs=sockets[1:])
        files = [recording] if command == "send" else []
        result = run("doactl", command, "-c", config, "--timeout", 0.2, *files)
    assert result.returncode == 1 and "is doad running?" in result.stderr


def test_send_picks_the_array_and_avoids_a_raw_input(start, recording):
    raw = {"bind": free_endpoint(), "raw": {"array": "bow", "snapshots": 8}}
    arrays = ula(4, id=1, name="bow"), ula(id=9, name="stern")
    daemon = start(*arrays, inputs=[raw, {"bind": free_endpoint()}])
    assert "--array bow" in refusal_of("send", daemon.config, recording)
    assert "raw" in refusal_of("send", daemon.config, "--array=stern", "--input=0", recording)
    output_of("send", daemon.config, "--array", "stern", recording)
    assert has_the_recording(daemon.answers(3))


@pytest.mark.parametrize("encoding", ["json", "binary"])
def test_listen_prints_the_same_lines_for_either_encoding(start, peers, encoding):
    plain, listened = free_endpoint(), {"bind": free_endpoint(), "encoding": encoding}
    arrays = ula(id=0, name="bow"), ula(id=1, name="stern")
    daemon = start(*arrays, outputs=[{"bind": plain, "socket": "push"}, listened])
    reference = peers.open(zmq.PULL, connect=plain)
    options = "--array", "bow", "--frames", 3, "--status"
    with doactl_running("listen", "-c", daemon.config, *options) as listener:
        assert "backend" in parse_json(listener.stdout.readline())
        good, bad = ula_samples(-20, 35), ula_samples(0, elements=3)
        for samples in (good, bad):
            daemon.sender.send(frame(samples, array_id=1))
        daemon.sender.send(frame(good, 1, tag=2**64 - 1) + frame(good, 2) + frame(bad, 3))
        lines = [line.strip() for line in listener.stdout if "backend" not in line]
        assert listener.wait(PATIENCE_S) == 0
    everything = [reference.recv_multipart()[1].decode() for _ in range(5)]
    assert lines == [line for line in everything if parse_json(line)["array"] == "bow"]


def test_listen_draws_a_table_and_keeps_text_from_steering_it(peers, tmp_path):
    endpoint = free_endpoint()
    publisher = peers.open(zmq.XPUB, bind=endpoint)
    config = write_config(tmp_path / "doad.json", ula(), outputs=[{"bind": endpoint}])
    with on_terminal("listen", "-c", config) as read_until:
        read_until("waiting for the daemon")
        publisher.recv()
        publisher.send_multipart([b"spectrum/bow/", b"{}", b"a topic that it does not know"])
        publisher.send_multipart([b"doa/bow/", b'{"sources": [{"azimuth_deg": -12.3456}]}'])
        publisher.send_multipart([b"error/", json.dumps({"error": "a\033[2Jb end"}).encode()])
        screen = read_until("b end")
    assert "bow" in screen and "-12.35" in screen and "a [2Jb" in screen


def test_send_shows_progress_on_a_terminal(start, recording):
    daemon = start(ula(), outputs=[{"bind": free_endpoint()}])
    with on_terminal("send", "-c", daemon.config, "--rate", 3, recording, stream="stderr") as read:
        assert "%" in read("s to go")


def test_status_is_json_in_a_pipe_and_a_list_on_a_terminal(start):
    daemon = start(ula(name="bow"), outputs=[{"bind": free_endpoint()}])
    daemon.sender.send(frame(ula_samples(5)))
    eventually(lambda: output_of("status", daemon.config)[0]["frames_answered"] == 1)
    with on_terminal("status", "-c", daemon.config) as read_until:
        assert "bow" in read_until("dead_channels")
    assert "pub" in refusal_of("status", start(ula()).config)


def make_key(path):
    result = run("doactl", "keygen", path)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_keygen_guards_the_secret(tmp_path):
    public = make_key(tmp_path / "key")
    secret = (tmp_path / "key").read_bytes()
    assert zmq.curve_public(secret.strip()).decode() == public
    assert stat.S_IMODE((tmp_path / "key").stat().st_mode) == 0o600
    assert run("doactl", "keygen", tmp_path / "key").returncode == 2
    assert (tmp_path / "key").read_bytes() == secret
    pair = parse_json(run("doactl", "keygen").stdout)
    assert zmq.curve_public(pair["secret_key"].encode()).decode() == pair["public_key"] != public


@pytest.mark.parametrize("side", ["bind", "connect"])
def test_only_a_listed_key_gets_its_frames_in(start, tmp_path, recording, side):
    public = {name: make_key(tmp_path / name) for name in ("daemon", "friend", "stranger")}
    curve = {"secret_key_file": str(tmp_path / "daemon"), "peer_keys": [public["friend"]]}
    daemon = start(ula(), inputs=[{side: free_endpoint(), "curve": curve}])
    assert "--key" in refusal_of("send", daemon.config, recording)
    stranger = "--key", tmp_path / "stranger", "--timeout", 1
    assert run("doactl", "send", "-c", daemon.config, *stranger, recording).returncode == 1
    keys = "--key", tmp_path / "friend", f"--daemon-key={public['daemon']}"
    output_of("send", daemon.config, *keys, recording)
    assert has_the_recording(daemon.answers(3)) and daemon.status()["frames_received"] == 3


@pytest.mark.parametrize("command", [["sim", "--source", 20], ["listen"], ["status"]])
def test_an_open_port_has_to_be_asked_for(tmp_path, command):
    """No interface has the name, so even a bind that is allowed opens nothing."""

    def attempt(*arguments, **keys):
        ends = [[{"connect": f"tcp://no-such-nic:{port}", **keys}] for port in (5555, 5556)]
        config = write_config(tmp_path / "doad.json", ula(), inputs=ends[0], outputs=ends[1])
        return run("doactl", *command, "-c", config, *arguments)

    for refused in attempt(), attempt("--endpoint", "tcp://nor-this-nic:5557"):
        assert refused.returncode == 2 and '"insecure": true' in refused.stderr
    assert "cannot bind tcp://no-such-nic" in attempt(insecure=True).stderr
