"""Status, metrics, health, and what systemd hears."""

import contextlib
import http.client
import os
import socket
import subprocess

from rig import BACKEND, BUILD, PATIENCE_S, free_address, write_config
from scenes import bundle, frame, ula, ula_samples

SAMPLES = ula_samples(20, snr_db=20, snapshots=1000)


def test_status_shows_counts_latency_and_each_arrays_health(start):
    daemon = start(ula(id=0, name="used"), ula(id=1, name="idle"))
    assert daemon.status()["latency_us"] == {}
    damaged = SAMPLES.copy()
    damaged[3] = 0
    daemon.sender.send(bundle(damaged, range(50)) + b"junk")
    daemon.answers(51)
    status = daemon.await_status(frames_answered=50, frames_rejected=1, backend=BACKEND)
    latency = status["latency_us"]
    assert 0 < latency["p50"] <= latency["p90"] <= latency["p99"] <= latency["max"]
    used, idle = status["arrays"]
    assert (used["name"], used["answers"], used["dead_channels"]) == ("used", 50, [3])
    assert len(used["power_db"]) == 8 and abs(used["power_db"][0] - 20) <= 1
    assert idle == {"name": "idle", "id": 1, "answers": 0}


def test_metrics_agree_with_the_frames(start):
    daemon = start(ula(name="bow"))
    daemon.sender.send(bundle(SAMPLES, range(7)) + b"junk")
    daemon.answers(8)
    daemon.await_status(frames_in_flight=0)
    lines = [line for line in daemon.get("/metrics")[1].splitlines() if line[0] != "#"]
    values = {name: float(value) for name, value in map(str.split, lines)}
    assert values["doad_frames_received_total"] == values["doad_latency_seconds_count"] == 8
    assert values["doad_frames_answered_total"] == values['doad_array_answers_total{array="bow"}']
    assert values["doad_frames_rejected_total"] == values["doad_healthy"] == 1
    buckets = [value for name, value in values.items() if "_bucket" in name]
    assert buckets == sorted(buckets) and buckets[0] < buckets[-1] == 8


def test_http_is_read_only_and_outlasts_bad_clients(start):
    daemon = start(ula())
    host, port = daemon.settings["http"]["listen"].split(":")
    with socket.create_connection((host, port)), socket.create_connection((host, port)) as garbled:
        garbled.sendall(b"\0\xff not HTTP\r\n\r\n")
        assert daemon.get("/healthz") == (200, "ok\n")
    assert daemon.get("/status", "POST")[0] == 405
    assert daemon.get("/status", "HEAD") == (200, "")
    assert daemon.get("/elsewhere")[0] == 404 and daemon.get("/")[0] == 200


def test_idle_clients_do_not_shut_a_health_check_out(start):
    daemon = start(ula())
    host, port = daemon.settings["http"]["listen"].split(":")
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection((host, port))) for _ in range(400)]
        assert daemon.get("/healthz") == (200, "ok\n")
        # Only the oldest made way. A wait for their time-out would have taken this one too.
        idle[-100].sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        assert b" 200 " in idle[-100].recv(100) and idle[0].recv(1) == b""


def test_one_connection_serves_many_requests_but_only_for_known_hosts(start):
    listen = free_address()
    start(ula(), http={"listen": listen, "hosts": ["doad.example"]})
    known = ["localhost", "LOCALHOST:80", "10.1.2.3:5580", "[::1]:80", "Doad.Example:443"]
    unknown = ["example", "localhost.example", "127.0.0.1.example", "[example]", "", "a" * 300]
    with contextlib.closing(http.client.HTTPConnection(listen, timeout=PATIENCE_S)) as client:
        client.connect()
        first = client.sock
        for host in known + unknown:
            client.request("GET", "/status", headers={"Host": host})
            response = client.getresponse()
            assert (b"frames" in response.read()) == (host in known), host
            assert response.status == (200 if host in known else 421) and client.sock is first


def test_the_watchdog_is_fed_while_a_reader_holds_the_daemon_back(start):
    daemon = start(ula(), environment={"WATCHDOG_USEC": "400000"})
    daemon.sender.send(frame(SAMPLES))
    daemon.await_notice("STATUS=held back")
    for _ in range(8):
        daemon.await_notice("WATCHDOG=1")
    daemon.answers(1)
    assert "1 answered" in daemon.await_notice("STATUS=serving")


def test_lines_carry_priorities_only_in_the_journal(tmp_path):
    config = write_config(tmp_path / "doad.json", ula(sources=99))
    for stream, opening in ("this", "<3>"), ("another", "doad: "):
        with open(tmp_path / "log", "w") as log:
            about = os.fstat(log.fileno())
            name = f"{about.st_dev}:{about.st_ino + (stream == 'another')}"
            environment = {**os.environ, "JOURNAL_STREAM": name}
            command = [BUILD / "doad", "-c", config]
            subprocess.run(command, stderr=log, env=environment, timeout=PATIENCE_S)
        assert (tmp_path / "log").read_text().startswith(opening)
