"""Peers come and go in any order, and no bind harms what is there already."""

import socket

import pytest
import zmq
from rig import disconnections, eventually, free_endpoint, next_answer, run, write_config
from scenes import finds, frame, ula, ula_samples

GOOD = frame(ula_samples(20))


def test_a_connecting_daemon_finds_peers_that_start_later_and_restart(start, peers):
    source, sink = free_endpoint(), free_endpoint()
    start(ula(), inputs=[{"connect": source}], outputs=[{"connect": sink, "socket": "push"}])
    for _ in range(3):
        with peers.open(zmq.PULL, bind=sink) as reader, peers.open(zmq.PUSH, bind=source) as sender:
            sender.send(GOOD)
            assert finds(next_answer(reader), 20)


def test_a_daemon_restarts_over_the_sockets_of_a_killed_one(start):
    killed = start(ula())
    killed.ask(GOOD)
    killed.kill()
    successor = start(ula(), **killed.settings)
    successor.input, successor.output = killed.input, killed.output
    killed.reader.close()
    assert finds(successor.ask(GOOD), 20)


def test_a_sender_that_leaves_is_not_blamed(start):
    daemon = start(ula())
    daemon.ask(GOOD)
    daemon.sender.close()
    eventually(lambda: daemon.log().endswith(": a sender left\n"))
    assert daemon.status()["senders_cut_off"] == 0
    assert daemon.stop() == 0 and "max_message_bytes" not in daemon.log()


@pytest.mark.parametrize("ours, theirs", [("bind", "connect"), ("connect", "bind")])
def test_an_oversized_part_costs_only_its_connection(start, peers, ours, theirs):
    endpoint = free_endpoint()
    daemon = start(ula(), inputs=[{ours: endpoint}], max_message_bytes=100_000)
    sender = peers.open(zmq.PUSH, **{theirs: endpoint})
    cut_off = disconnections(sender)
    sender.send(GOOD)
    sender.send(bytes(100_001))
    assert finds(daemon.answers(1)[0], 20)
    eventually(lambda: cut_off.poll(0))

    daemon.await_status(senders_cut_off=1)
    eventually(lambda: "max_message_bytes" in daemon.log())

    def gets_through():
        sender.send(GOOD)
        return daemon.reader.poll(200)

    eventually(gets_through)
    assert finds(daemon.answers(1)[0], 20)


@pytest.mark.parametrize("transport", ["ipc", "tcp"])
def test_a_second_daemon_steals_no_socket(start, peers, transport):
    daemon = start(ula(), **({"inputs": [{"bind": free_endpoint()}]} if transport == "tcp" else {}))
    ends = {"inputs": daemon.settings["inputs"], "outputs": [{"bind": free_endpoint()}]}
    second = run("doad", "-c", write_config(daemon.folder / "second.json", ula(), **ends))
    assert second.returncode == 1 and "in use" in second.stderr
    peers.open(zmq.PUSH, connect=daemon.settings["inputs"][0]["bind"]).send(GOOD)
    assert finds(daemon.answers(1)[0], 20)


@pytest.mark.parametrize("kind", ["file", "link", "folder", "datagram socket"])
def test_no_bind_deletes_what_is_in_its_way(start, kind):
    folder = start(ula()).folder
    path = folder / "precious"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams:
        make = {
            "file": path.touch,
            "link": lambda: path.symlink_to("nowhere"),
            "folder": path.mkdir,
            "datagram socket": lambda: datagrams.bind(str(path)),
        }
        make[kind]()
        before = path.lstat()
        ends = {"inputs": [{"bind": f"ipc://{path}"}], "outputs": [{"bind": free_endpoint()}]}
        result = run("doad", "-c", write_config(folder / "other.json", ula(), **ends))
    assert result.returncode == 1 and "precious" in result.stderr
    assert path.lstat() == before
