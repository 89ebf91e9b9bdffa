from rig import BACKEND, run


def test_the_load_generator_gets_right_answers_to_every_workload():
    result = run("doad-load", "--backend", BACKEND, "--seconds", 0.01)
    assert result.returncode == 0 and result.stdout.count("%") >= 5, result
    assert result.stdout.count("sector8") == result.stdout.count("panel256") == 2
