"""Frames: batches of messages on a stream of bytes."""

import pickle
import struct
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

_HEADER = struct.Struct("!iiQI")  # sender, receiver, length, checksum


class BrokenLinkError(Exception):
    """The other end has gone, or what came from it is damaged."""


class Frame(NamedTuple):
    sender: int
    receiver: int
    data: bytes | bytearray  # With the header, so that a relay passes it on as it is.

    @classmethod
    def of(cls, sender: int, receiver: int, messages: list[Any]) -> Frame:
        body = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
        header = _HEADER.pack(sender, receiver, len(body), zlib.crc32(body))
        return cls(sender, receiver, header + body)

    def messages(self) -> list[Any]:
        """A receive from a killed sender can end without an error and with a bad buffer."""
        body = memoryview(self.data)[_HEADER.size :]
        if zlib.crc32(body) != _HEADER.unpack_from(self.data)[3]:
            raise BrokenLinkError(f"a damaged message came from rank {self.sender}")
        messages: list[Any] = pickle.loads(body)
        return messages


class Reassembly:
    """Cuts one stream into frames, however it was cut on the way."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes | bytearray) -> Iterator[Frame]:
        self._buffer += data
        while len(self._buffer) >= _HEADER.size:
            sender, receiver, length, _ = _HEADER.unpack_from(self._buffer)
            end = _HEADER.size + length
            if len(self._buffer) < end:
                return
            frame = Frame(sender, receiver, self._buffer[:end])
            del self._buffer[:end]
            yield frame
