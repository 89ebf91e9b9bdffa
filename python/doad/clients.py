"""A front end's and a reader's sockets, as the daemon's config describes them."""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace, TracebackType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from .frames import averaged_of, labels_of, samples_of

Path = str | os.PathLike[str]
Client = TypeVar("Client", bound="_Client")


class _Client:
    def __init__(
        self,
        config: Path,
        socket: int | None,
        endpoint: str | None,
        secret_key_file: Path | None,
        daemon_key: str | None,
        shared_memory: bool = False,
        timeout: float | None = None,
    ) -> None:
        if socket is not None and socket < 0:
            raise ValueError("socket counts from 0")
        self._turn = threading.RLock()
        self._lends_slot = False
        self._held: object = _native.client_create(
            isinstance(self, Sender),
            os.fsencode(config),
            endpoint,
            None if secret_key_file is None else os.fspath(secret_key_file),
            daemon_key,
            -1 if socket is None else socket,
            shared_memory,
            timeout or 0,
        )

    def _open(self) -> object:
        if self._lends_slot:
            raise ValueError("the Sender cannot be used within the block of a slot")
        if self._held is None:
            raise ValueError(f"the {type(self).__name__} is closed")
        return self._held

    def close(self) -> None:
        self._held = None

    def __enter__(self: Client) -> Client:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if kind is KeyboardInterrupt:
            self._held = None  # with no wait for the daemon
        self.close()


class Sender(_Client):
    """Sends frames to the daemon. Closing it waits until the daemon has them all.

    `shared_memory` needs an ipc:// input. `socket` picks one of the config's inputs, and `endpoint`
    replaces its address. A wait for the daemon raises OSError after `timeout` seconds; by default
    only the first has a limit, of 10 s.
    """

    def __init__(
        self,
        config: Path,
        shared_memory: bool = False,
        *,
        socket: int | None = None,
        endpoint: str | None = None,
        secret_key_file: Path | None = None,
        daemon_key: str | None = None,
        timeout: float | None = None,
    ) -> None:
        keys = (secret_key_file, daemon_key)
        super().__init__(config, socket, endpoint, *keys, shared_memory, timeout)

    def _labels(self, given: dict[str, ArrayLike | None]) -> object:
        if given and given.get("sequence") is None:
            given["sequence"] = _native.sender_sequence(self._open())
        return labels_of(given) if given else None

    def send(self, x: Any, *, covariance: int | None = None, **labels: ArrayLike | None) -> None:
        """Takes what `Finder.estimate` does, in host memory, and `array_id`.

        `sequence` counts on by itself unless it is given.
        """
        with self._turn:
            stated = self._labels(labels)
            _native.sender_send(self._open(), samples_of(x), stated, averaged_of(covariance))

    def pose(self, **labels: float) -> None:
        """Sends `heading_deg`, `pitch_deg` and `roll_deg` for later frames that state none."""
        with self._turn:
            _native.sender_pose(self._open(), labels_of(labels).tobytes())

    @contextmanager
    def slot(
        self,
        shape: tuple[int, ...],
        dtype: DTypeLike = np.complex64,
        *,
        covariance: int | None = None,
        **labels: ArrayLike | None,
    ) -> Iterator[NDArray[Any]]:
        """Lends the array that one frame is sent from, to be filled within the `with` block."""
        pattern = np.empty(shape, dtype)  # its pages are never touched
        with self._turn:
            stated = self._labels(labels)
            held = self._open()
            address = _native.sender_slot(held, pattern, stated, averaged_of(covariance))
            layout = {**pattern.__array_interface__, "data": (address, False)}
            samples = np.asarray(SimpleNamespace(__array_interface__=layout, owner=held))
            self._lends_slot = True
            try:
                yield samples
            except BaseException:
                _native.sender_retract(held)
                raise
            finally:
                samples.flags.writeable = self._lends_slot = False
            _native.sender_flush(held, False)

    def close(self) -> None:
        with self._turn:
            if self._held is not None:
                held, self._held = self._open(), None
                _native.sender_flush(held, True)


class Listener(_Client):
    """Reads the daemon's results and errors, as the dicts of their JSON, and is iterable.

    With `status`, the daemon's status comes too. The other options are those of a Sender.
    """

    def __init__(
        self,
        config: Path,
        *,
        status: bool = False,
        socket: int | None = None,
        endpoint: str | None = None,
        secret_key_file: Path | None = None,
        daemon_key: str | None = None,
    ) -> None:
        super().__init__(config, socket, endpoint, secret_key_file, daemon_key)
        self._wants_status = status

    def receive(self, timeout: float | None = None) -> dict[str, Any]:
        """Raises TimeoutError if nothing comes within `timeout` seconds."""
        began = time.monotonic()
        with self._turn:
            while True:
                left = -1 if timeout is None else max(0, timeout - (time.monotonic() - began))
                is_status, text = _native.listener_receive(self._open(), left)
                if self._wants_status or not is_status:
                    return json.loads(text)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        while self._held is not None:
            yield self.receive()
