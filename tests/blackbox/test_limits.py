"""At the limits on open files and on memory, the daemon refuses and carries on."""

import numpy as np
import pytest
import zmq
from rig import BUILD, SANITIZED, eventually, free_endpoint, memory_mib
from scenes import finds, frame, ula, ula_samples

SAMPLES = ula_samples(20)


@pytest.mark.parametrize("transport", ["ipc", "tcp"])
def test_senders_beyond_the_limit_on_open_files_wait_for_their_turn(start, peers, transport):
    inputs = {"inputs": [{"bind": free_endpoint()}]} if transport == "tcp" else {}
    daemon = start(ula(), command=["prlimit", "--nofile=64:200", BUILD / "doad"], **inputs)
    endpoint = daemon.settings["inputs"][0]["bind"]
    daemon.reader.poll(0)
    senders = [peers.open(zmq.PUSH, connect=endpoint) for _ in range(220)]
    for sequence, sender in enumerate(senders):
        sender.send(frame(SAMPLES, sequence))
    eventually(lambda: daemon.status()["connections_refused"])
    assert "limit on open files" in daemon.log() and daemon.get("/healthz")[0] in (200, 503)
    for _ in senders:
        senders[daemon.answers(1)[0]["sequence"]].close()
    assert all(sender.closed for sender in senders)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer keeps freed memory")
def test_new_senders_wait_while_nobody_reads_and_memory_comes_back(start, peers):
    endpoint = free_endpoint()
    daemon = start(ula(sources=1), inputs=[{"bind": endpoint}], threads=1, backend="cpu")
    before_mib = memory_mib(daemon.process, "VmRSS")
    large = zmq.Frame(frame(np.tile(SAMPLES, 2000)))  # of 8 MB
    for _ in range(20):
        sender = peers.open(zmq.PUSH, connect=endpoint, linger=-1)
        for _ in range(10):
            sender.send(large, copy=False)
        sender.close()
        since_s = daemon.status()["uptime_s"]
        eventually(lambda since_s=since_s: daemon.status()["uptime_s"] > since_s + 0.15)
    assert memory_mib(daemon.process) - before_mib < 800 and "new senders wait" in daemon.log()
    assert all(finds(answer, 20) for answer in daemon.answers(200))
    eventually(lambda: memory_mib(daemon.process, "VmRSS") - before_mib < 100)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs terabytes of address space")
def test_a_frame_that_openblas_has_no_room_for_gets_no_memory(start):
    settings = {"solver": "library", "backend": "cpu", "threads": 1}
    environment = {"MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "2"}
    roomy = start(ula(), **settings, environment={**environment, "OPENBLAS_NUM_THREADS": "1"})
    needed_mib = memory_mib(roomy.process, "VmSize")
    for spare_mib, fits in (60, False), (200, True):
        command = ["prlimit", f"--as={int(needed_mib + spare_mib) << 20}", BUILD / "doad"]
        daemon = start(ula(), **settings, command=command, environment=environment)
        for _ in range(3):
            answer = daemon.ask(frame(SAMPLES))
            assert finds(answer, 20) if fits else answer["code"] == "no_memory"
