"""4:2:0 y4m files with bare frame headers, which is all that the benchmark writes and reads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FRAME = b"FRAME\n"
Samples = NDArray[Any]


@dataclass(frozen=True)
class Format:
    width: int
    height: int
    depth: int

    @property
    def header(self) -> bytes:
        colour = "420mpeg2" if self.depth == 8 else f"420p{self.depth}"
        return f"YUV4MPEG2 W{self.width} H{self.height} F25:1 Ip A1:1 C{colour}\n".encode()

    @property
    def dtype(self) -> str:
        return "u1" if self.depth == 8 else "<u2"

    @property
    def frame_bytes(self) -> int:
        """With the frame's header."""
        return len(FRAME) + self.width * self.height * 3 // 2 * np.dtype(self.dtype).itemsize

    def planes(self, frame: Samples) -> list[Samples]:
        """Views of Y, U and V in the bytes of one frame."""
        luma = self.width * self.height
        y, u, v = np.split(frame[len(FRAME) :].view(self.dtype), [luma, luma * 5 // 4])
        return [y.reshape(self.height, -1), *(p.reshape(self.height // 2, -1) for p in (u, v))]


def read(path: Path) -> tuple[Format, Samples]:
    """The format, and the whole frames as rows of bytes."""
    with path.open("rb") as file:
        header = file.readline()
    tags = {tag[:1]: tag[1:] for tag in header.decode(errors="replace").split()[1:]}
    colour = tags.get("C", "420")
    if not header.startswith(b"YUV4MPEG2 ") or not colour.startswith("420"):
        raise ValueError(f"{path} is not a 4:2:0 y4m file")
    depth = colour.removeprefix("420p")
    form = Format(int(tags["W"]), int(tags["H"]), int(depth) if depth.isdigit() else 8)
    if form.width % 2 or form.height % 2:
        raise ValueError(f"{path} has an odd width or height, which the peers refuse")
    count = (path.stat().st_size - len(header)) // form.frame_bytes
    return form, np.memmap(path, np.uint8, "r", len(header), (count, form.frame_bytes))
