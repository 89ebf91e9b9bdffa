import subprocess

from scenes import frame, ula, ula_samples


def test_promtool_accepts_the_metrics(start):
    daemon = start(ula(id=0, name="bow-1"), ula(id=1))
    daemon.ask(frame(ula_samples(20)))
    metrics = daemon.get("/metrics")[1]
    assert 'doad_array_peak_decibels{array="bow-1"}' in metrics
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
