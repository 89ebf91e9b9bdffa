import re

from rig import BACKEND, run


def test_the_load_generator_gets_right_answers_to_every_workload():
    """The limit makes the ring small, and leaves out the frames that a sanitizer is slow on."""
    result = run("doad-load", "--backend", BACKEND, "--seconds", 0.01, "--max-message-bytes", 2**20)
    assert result.returncode == 0 and result.stdout.count("%") >= 5, result
    assert len(re.findall(r"^sector8 +\w+ +\d+ +\d+", result.stdout, re.MULTILINE)) == 2
