#!/usr/bin/env python3
"""Prints the azimuths that doad finds in each frame, and its errors.

Usage: subscriber.py [CONFIG]
"""

import contextlib
import sys
from typing import Any

import doad


def describe(answer: dict[str, Any]) -> str:
    if "error" in answer:
        return f"error: {answer['error']}"
    azimuths = "".join(f" {source['azimuth_deg']:.2f}" for source in answer["sources"])
    return f"frame {answer['sequence']}:{azimuths}"


def main() -> None:
    with doad.Listener(sys.argv[1] if len(sys.argv) > 1 else "config/doad.json") as listener:
        for answer in listener:
            print(describe(answer), flush=True)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
