#!/usr/bin/env python3
"""Prints the azimuths that doad finds in each frame, and its errors.

Usage: subscriber.py [ENDPOINT]
"""

import contextlib
import json
import sys

import zmq


def describe(topic: bytes, body: bytes) -> str:
    answer = json.loads(body)
    if topic == b"error/":
        return f"error: {answer['error']}"
    azimuths = "".join(f" {source['azimuth_deg']:.2f}" for source in answer["sources"])
    return f"frame {answer['sequence']}:{azimuths}"


def main() -> None:
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.subscribe(b"doa/")
        socket.subscribe(b"error/")
        socket.connect(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5556")
        while True:
            print(describe(*socket.recv_multipart()), flush=True)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
