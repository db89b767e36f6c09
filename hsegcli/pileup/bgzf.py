"""Reads BGZF: gzip in blocks of up to 64 kB, which can be found by their offset in the file."""

from typing import BinaryIO

from isal import isal_zlib

from hsegcli.inputs.blocks import is_bgzf
from hsegcli.pileup._records import Damaged
from hsegcli.text import BGZF_END as END
from hsegcli.text import BGZF_HEAD as HEAD


class Reader:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.offset = 0  # of the next block
        self._start, self._data = -1, b""  # of the block before it
        self._used = 0  # bytes of `_data`
        self._may_end = True

    def seek(self, virtual_offset: int) -> None:
        start, within = divmod(virtual_offset, 1 << 16)
        if start != self._start:  # many small contigs share a block
            self.offset = self.file.seek(start)
            self._start, self._data, self._may_end = -1, b"", True
        self._used = 0
        self.read(within)

    def read(self, size: int) -> bytes:
        data = self._data[self._used : self._used + size]
        self._used += len(data)
        if len(data) == size:
            return data
        joined = bytearray(data)
        while len(joined) < size:
            if not (block := self.block()):
                raise Damaged("it ends too soon")
            joined += block
        self._used -= len(joined) - size
        return bytes(joined[:size])

    def block(self) -> bytes:
        """What is left of this block, or the next that holds something; empty at the end of the file."""
        data = self._data[self._used :]
        while not data and (head := self.file.read(HEAD)):
            size = int.from_bytes(head[-2:], "little") + 1
            if not is_bgzf(head) or size < len(END):
                raise Damaged(f"no block starts at byte {self.offset:,}")
            try:
                data = isal_zlib.decompress(head + self.file.read(size - HEAD), 31, 1 << 16)
            except isal_zlib.error:  # type: ignore[misc]
                raise Damaged(f"the block at byte {self.offset:,} does not inflate") from None
            self._start, self._data, self._may_end = self.offset, data, not data
            self.offset += size
        self._used = len(self._data)
        if not (data or self._may_end):
            raise Damaged("its end-of-file marker is missing")
        return data
