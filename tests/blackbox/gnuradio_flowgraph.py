"""The example flowgraph, compiled and run by GNU Radio itself. `make test-gnuradio` runs this."""

import json
import subprocess
import sys

import pytest
from clients import running
from rig import ROOT, free_endpoint
from scenes import finds

EXAMPLE = ROOT / "examples/gnuradio"


def answers_to(start, folder, socket, edit):
    graph = folder / "graph.grc"
    graph.write_text((EXAMPLE / "four_channels.grc").read_text().replace(*edit))
    subprocess.run(["grcc", "-o", folder, graph], check=True, capture_output=True)
    config, endpoint = json.loads((EXAMPLE / "doad.json").read_text()), free_endpoint()
    raw_input = {**config["inputs"][0], "connect": endpoint, "socket": socket}
    daemon = start(*config["arrays"], inputs=[raw_input])
    program = sys.executable, folder / "four_channels.py"
    with running(*program, "--address", endpoint, "--azimuth-deg=-41"):
        return daemon.answers(10)


@pytest.mark.parametrize("socket, sink", [("pull", "push_sink"), ("sub", "pub_sink")])
def test_doad_finds_the_transmitter(start, tmp_path, socket, sink):
    answers = answers_to(start, tmp_path, socket, ("push_sink", sink))
    assert all(finds(answer, -41, within_deg=0.2) for answer in answers), answers


def test_a_stream_with_tags_is_refused(start, tmp_path):
    answers = answers_to(start, tmp_path, "pull", ("pass_tags: 'False'", "pass_tags: 'True'"))
    assert all("pass_tags" in answer["error"] for answer in answers), answers
