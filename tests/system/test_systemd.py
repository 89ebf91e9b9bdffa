"""The units, as `make install` lays them out, under a real systemd."""

import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
import zmq
from rig import BUILD, PATIENCE_S, ROOT, UNRELIABLE, eventually, next_answer, write_config
from scenes import FAILING_FRAME, HANGING_FRAME, finds, frame, ula, ula_samples

GOOD = frame(ula_samples(20))
JOURNAL_UNITS = {
    "systemd-journald.socket": "[Socket]\nListenStream=/run/systemd/journal/stdout\n"
    "ListenDatagram=/run/systemd/journal/socket\nPassCredentials=yes\nSocketMode=0666",
    "systemd-journald.service": "[Service]\nType=notify\nExecStart=/lib/systemd/systemd-journald\n"
    "StandardOutput=null",
    "sysinit.target": "Requires=systemd-journald.socket systemd-journald.service\n"
    "After=systemd-journald.socket systemd-journald.service",
    "basic.target": "Requires=sysinit.target\nAfter=sysinit.target",
}


def output_of(*command, check=True):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 0 or not check, done
    return done.stdout.strip()


class Machine:
    """The booted systemd. `tree` is its /run/tree, where doad is installed."""

    def __init__(self, tree, pid):
        self.tree, self.pid = tree, pid

    def run(self, *command, check=True):
        return output_of("nsenter", "--all", "--target", self.pid, *command, check=check)

    def show(self, name):
        return self.run("systemctl", "show", "--value", "--property", name, "doad")

    def journal(self, *filters):
        return self.run("journalctl", "--identifier=doad", "--output=cat", *filters)

    def configure(self, *arrays, name="doad", folder="/run/doad", **settings):
        inputs = [{"bind": f"ipc://{folder}/in"}, *settings.pop("inputs", [])]
        outputs = [{"bind": f"ipc://{folder}/out", "socket": "push"}]
        path = self.tree / f"etc/doad/{name}.json"
        write_config(path, *arrays, inputs=inputs, outputs=outputs, **settings)

    def amend_unit(self, line):
        (self.tree / "lib/systemd/system/doad.service.d/test.conf").write_text(
            f"[Service]\n{line}\n"
        )
        self.run("systemctl", "daemon-reload")

    def endpoint(self, name, folder="/run/doad"):
        return f"ipc:///proc/{self.pid}/root{folder}/{name}"

    def ask(self, peers, message=GOOD, folder="/run/doad"):
        with peers.open(zmq.PULL, connect=self.endpoint("out", folder)) as reader:
            peers.open(zmq.PUSH, connect=self.endpoint("in", folder)).send(message)
            return next_answer(reader)

    def await_restart(self):
        eventually(lambda: self.show("NRestarts") == "1" and self.show("SubState") == "running")


def install(folder):
    places = [f"BUILD={BUILD}", f"DESTDIR={folder}", "PREFIX=/run/tree"]
    output_of("make", "-C", ROOT, "--old-file=all", "install", "CUDA=0", *places)
    shutil.copytree(UNRELIABLE, folder / "run/tree/lib/doad", dirs_exist_ok=True)
    units = folder / "run/tree/lib/systemd/system"
    (units / "doad.service.d").mkdir()
    for name, text in JOURNAL_UNITS.items():
        (units / name).write_text(f"[Unit]\nDefaultDependencies=no\n{text}\n")
    return folder / "run/tree"


def remove_cgroup(cgroup):
    eventually(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
    for folder in sorted((events.parent for events in cgroup.rglob("cgroup.events")), reverse=True):
        folder.rmdir()


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    tree = install(tmp_path_factory.mktemp("root"))
    mount = output_of("findmnt", "-n", "--first-only", "-t", "cgroup2", "-o", "TARGET")
    own = re.search("^0::(.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE)[1]
    cgroup = Path(tempfile.mkdtemp(prefix="doad-test-", dir=mount + own))
    cgroup.chmod(0o755)
    unshare = subprocess.Popen([ROOT / "tests/system/boot.sh", cgroup, tree])
    try:
        child = eventually(lambda: output_of("pgrep", "-P", str(unshare.pid), check=False))
        machine = Machine(tree, child)
        eventually(lambda: Path(f"/proc/{child}/root/run/tree").exists())
        eventually(
            lambda: machine.run("systemctl", "is-active", "basic.target", check=False) == "active"
        )
        yield machine
    finally:
        unshare.kill()
        unshare.wait()
        remove_cgroup(cgroup)


@pytest.fixture
def machine(booted):
    booted.configure(ula(name="old"))
    booted.amend_unit("")
    yield booted
    booted.run("systemctl", "stop", "doad", "doad@*")
    booted.run("systemctl", "reset-failed")


def test_the_installed_config_starts_unprivileged(booted):
    shutil.copy(ROOT / "config/doad.json", booted.tree / "etc/doad/doad.json")
    booted.run("systemctl", "start", "doad")
    eventually(lambda: booted.show("StatusText").startswith("serving on cpu"))
    process = booted.run("cat", f"/proc/{booted.show('MainPID')}/status")
    assert "Uid:\t0" not in process and "CapEff:\t0000000000000000" in process
    booted.run("systemctl", "stop", "doad")
    assert (booted.show("Result"), booted.show("ExecMainStatus")) == ("success", "0")


def test_the_gpus_device_files_are_made_outside_the_sandbox(machine):
    tool = machine.tree / "nvidia-modprobe"
    tool.write_text('#!/bin/sh\necho "$(id -u) $*" > /run/tree/modprobed\nexit 1\n')
    tool.chmod(0o755)
    machine.amend_unit("Environment=PATH=/run/tree:/usr/bin:/bin")
    machine.run("systemctl", "start", "doad")
    assert (machine.tree / "modprobed").read_text() == "0 -u -c0\n"


def test_the_daemons_group_reaches_its_ipc_sockets(machine):
    machine.run("systemctl", "start", "doad")
    group = machine.run("stat", "--format=%g", "/run/doad/in")
    member = "setpriv", "--reuid=nobody", f"--regid={group}", "--clear-groups"
    machine.run(*member, "test", "-w", "/run/doad/in")


def test_a_good_reload_takes_effect_and_a_bad_one_fails(machine, peers):
    machine.run("systemctl", "start", "doad")
    process = machine.show("MainPID")
    machine.configure(ula(name="new"))
    machine.run("systemctl", "reload", "doad")
    eventually(lambda: "reloaded" in machine.journal())

    machine.configure(ula(name="bad", sources=99))
    with pytest.raises(AssertionError, match="returncode=1"):
        machine.run("systemctl", "reload", "doad")
    assert machine.ask(peers)["array"] == "new" and machine.show("MainPID") == process
    errors = eventually(lambda: machine.journal("--priority=err"))
    assert "arrays[0].sources" in errors and "reloaded" not in errors


def test_a_reload_returns_while_a_reader_holds_the_daemon_back(machine, peers):
    machine.run("systemctl", "start", "doad")
    peers.open(zmq.PUSH, connect=machine.endpoint("in")).send(GOOD)
    eventually(lambda: "held back" in machine.show("StatusText"))
    machine.configure(ula(name="new"))
    machine.run("systemctl", "reload", "doad")
    eventually(lambda: "the reload waits" in machine.journal())
    eventually(lambda: machine.show("SubState") == "running")
    with peers.open(zmq.PULL, connect=machine.endpoint("out")) as reader:
        assert next_answer(reader)["array"] == "old"
        eventually(lambda: "reloaded" in machine.journal())
        peers.open(zmq.PUSH, connect=machine.endpoint("in")).send(GOOD)
        assert next_answer(reader)["array"] == "new"


def test_a_bad_config_is_not_restarted(machine):
    machine.configure(ula(sources=99))
    machine.run("systemctl", "start", "doad", check=False)
    assert (machine.show("SubState"), machine.show("ExecMainStatus")) == ("failed", "2")


def test_it_comes_back_after_kill_9(machine, peers):
    machine.run("systemctl", "start", "doad")
    machine.run("systemctl", "kill", "--signal=KILL", "doad")
    machine.await_restart()
    assert finds(machine.ask(peers), 20)


def test_it_comes_back_after_a_gpu_fault(machine, peers):
    machine.configure(ula(), backend="cuda")
    machine.run("systemctl", "start", "doad")
    assert "error" in machine.ask(peers, FAILING_FRAME)
    machine.await_restart()
    assert finds(machine.ask(peers), 20)
    assert "fell off the bus" in machine.journal("--priority=crit")


def test_the_watchdog_spares_a_held_back_daemon_and_restarts_a_hung_one(machine, peers):
    machine.amend_unit("WatchdogSec=2\nLimitCORE=0")
    machine.configure(ula(), backend="cuda", threads=2)
    machine.run("systemctl", "start", "doad")
    sender = peers.open(zmq.PUSH, connect=machine.endpoint("in"))
    sender.send(GOOD)
    time.sleep(5)
    assert machine.show("NRestarts") == "0" and "held back" in machine.show("StatusText")
    sender.send(HANGING_FRAME)
    machine.await_restart()
    assert "Watchdog timeout" in machine.run("journalctl", "--unit=doad")
    assert finds(machine.ask(peers), 20)


def test_an_account_named_doad_can_own_the_secret_key(machine):
    """LoadCredential= would not do: systemd 252 hides credentials from ExecReload=."""
    for name, entry in ("passwd", "doad:x:777:777::/:/bin/false"), ("group", "doad:x:777:"):
        (machine.tree / name).write_text(f"{entry}\n{Path('/etc', name).read_text()}")
        machine.run("mount", "--bind", f"/run/tree/{name}", f"/etc/{name}")
    public, secret = zmq.curve_keypair()
    key = machine.tree / "etc/doad/secret"
    key.write_bytes(secret)
    key.chmod(0o600)
    shutil.chown(key, 777)
    curve = {"secret_key_file": "secret", "peer_keys": [public.decode()]}
    machine.configure(ula(), inputs=[{"bind": "tcp://*:5555", "curve": curve}])
    machine.run("systemctl", "start", "doad")
    before = machine.journal().count("reloaded")
    machine.run("systemctl", "reload", "doad")
    eventually(lambda: machine.journal().count("reloaded") > before)
    machine.run("umount", "--lazy", "/etc/passwd", "/etc/group")


def test_instances_run_side_by_side(machine, peers):
    for name in "gpu0", "gpu1":
        machine.configure(ula(name=name), name=name, folder=f"/run/doad-{name}")
        machine.run("systemctl", "start", f"doad@{name}")
    for name in "gpu0", "gpu1":
        assert machine.ask(peers, folder=f"/run/doad-{name}")["array"] == name


@pytest.mark.parametrize("unit", ["doad.service", "doad@gpu0.service"])
def test_the_units_are_sound_and_hardened(machine, unit):
    units = "SYSTEMD_UNIT_PATH=/run/tree/lib/systemd/system"
    machine.run("env", units, "systemd-analyze", "verify", "--recursive-errors=no", unit)
    machine.run("systemd-analyze", "security", "--threshold=25", unit)
