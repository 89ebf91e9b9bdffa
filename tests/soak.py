"""Usage: soak.py FRAMES

Streams good and bad frames of a light and a heavy array, while doad reloads and restarts and its
peers reconnect. Every frame must get its own answer, in its array's order, and the daemon's memory
must stay flat."""

import itertools
import re
import struct
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import zmq
from rig import PATIENCE_S, Daemon, Peers, free_endpoint, memory_mib, parse_json
from scenes import binary_results, bundle, frame, ula, ula_samples

ROUND_FRAMES = 10_000
HEAVY_FRAMES = 3  # in each round, beside those
GROWTH_LIMIT_MIB = 16
SAMPLES = ula_samples(20, elements=4, snapshots=16)
GOOD = frame(SAMPLES)
BAD = [frame(SAMPLES * np.nan), frame(SAMPLES[:3]), GOOD[:-1]]
STRAY = frame(SAMPLES, array_id=9)
# Its beam is so narrow that a frame takes thousands of times as long.
SPARSE = {"type": "ura", "columns": 2, "rows": 2, "spacing_m": 60}
HEAVY = {**ula(id=1, name="heavy", sources=1), "geometry": SPARSE}


def numbered(template, sequence):
    return template[:24] + struct.pack("<Q", sequence) + template[32:]


def send_round(sender, first, rng):
    """Returns the sequence numbers of the bad frames. Each is the last of its message."""
    cuts = np.unique([0, *rng.integers(ROUND_FRAMES, size=40), ROUND_FRAMES]) + first
    bad = set()
    sender.send(bundle(SAMPLES, range(first, first + HEAVY_FRAMES), array_id=1) + STRAY)
    for begin, end in itertools.pairwise(cuts.tolist()):
        frames = [numbered(GOOD, sequence) for sequence in range(begin, end)]
        if rng.random() < 0.5:
            frames[-1] = numbered(BAD[rng.integers(len(BAD))], end - 1)
            bad.add(end - 1)
        whole = b"".join(frames)
        sender.send_multipart([whole[:64], whole[64:]] if rng.random() < 0.3 else [whole])
    return bad


def check_round(reader, first, bad):
    expected, strays = {"light": first, "heavy": first}, 0
    while (expected, strays) != ({"light": first + ROUND_FRAMES, "heavy": first + HEAVY_FRAMES}, 1):
        topic, body = reader.recv_multipart()
        error = parse_json(body) if topic == b"error/" else None
        if error and error["code"] == "unknown_array":
            strays += 1
            continue
        array = error["array"] if error else topic.decode().split("/")[1]
        for sequence, azimuth_deg in [(error["sequence"], 20)] if error else binary_results(body):
            assert sequence == expected[array], (expected, topic)
            assert bool(error) == (array == "light" and sequence in bad), (sequence, topic)
            assert array == "heavy" or abs(azimuth_deg - 20) <= 1
            expected[array] += 1


def light(**settings):
    return ula(4, **{"id": 0, "name": "light", "sources": 1, **settings})


def serve(daemon, peers, turns, rng):
    """Stops the daemon in the last turn. Returns how many frames were bad, and the memory after
    each other turn."""
    rejected, resident_mib = 0, []
    for turn in turns:
        if turn % 7 == 0 or turn == turns[0]:
            peers.close_sockets()
            time.sleep(0.2)  # a push output loses what it sends to a reader that has just left
            sender = peers.open(zmq.PUSH, connect=daemon.settings["inputs"][0]["bind"])
            reader = peers.open(zmq.PULL, connect=daemon.settings["outputs"][0]["bind"], rcvhwm=0)
        bad = send_round(sender, turn * ROUND_FRAMES, rng)
        if turn % 3 == 0:
            changed = light(sources=99 if turn % 5 == 0 else 1, scan={"step_deg": 1 + turn % 4})
            daemon.reload(changed, HEAVY, overload="drop_oldest" if turn % 2 else "block")
        if turn == turns[-1]:
            reader.poll()  # or the stop could come before the sender has connected
            daemon.process.terminate()
        check_round(reader, turn * ROUND_FRAMES, bad)
        rejected += len(bad) + 1
        if turn != turns[-1]:
            daemon.get("/metrics")
            resident_mib.append(memory_mib(daemon.process, "VmRSS"))
    return rejected, resident_mib


def live(peers, settings, turns, rng):
    """One daemon's life, whose last words must account for every frame."""
    with tempfile.TemporaryDirectory(prefix="doad") as folder:
        daemon = Daemon(Path(folder), peers, light(), HEAVY, **settings)
        try:
            daemon.await_notice("READY=1")
            rejected, resident_mib = serve(daemon, peers, turns, rng)
            assert daemon.process.wait(PATIENCE_S) == 0, daemon.log()
            last_words = re.search("stopped after .*", daemon.log())[0]
        finally:
            daemon.close()
    print(last_words)
    frames = len(turns) * (ROUND_FRAMES + HEAVY_FRAMES + 1)
    assert [*map(int, re.findall(r"\d+", last_words))] == [frames, frames - rejected, rejected, 0]
    return resident_mib


def main():
    rounds = max(12, int(sys.argv[1]) // ROUND_FRAMES)
    outputs = [{"bind": free_endpoint(), "socket": "push", "encoding": "binary"}]
    settings = {"inputs": [{"bind": free_endpoint()}], "outputs": outputs, "max_age_ms": 600_000}
    # The restarts come early, so that the last daemon lives long enough to show a leak.
    starts = [*range(0, rounds // 4, max(1, rounds // 40)), rounds]
    rng, peers = np.random.default_rng(0), Peers()
    try:
        for first, end in itertools.pairwise(starts):
            resident_mib = live(peers, settings, range(first, end), rng)
    finally:
        peers.close()
    peaks_mib = [max(quarter) for quarter in np.array_split(resident_mib, 4)]
    print("most memory in each quarter:", *(f"{peak:.1f}" for peak in peaks_mib), "MiB")
    assert peaks_mib[-1] - peaks_mib[0] <= GROWTH_LIMIT_MIB


if __name__ == "__main__":
    main()
