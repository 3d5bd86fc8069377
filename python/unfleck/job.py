"""Calls job.c, which holds the library."""

import ctypes
import os
import sys
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_ssize_t, c_void_p
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

GRAY, YUV, RGB = range(3)
ERRORS: dict[int, type[Exception]] = {-3: ValueError, -4: MemoryError}

# The result's type, then the arguments'.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "new": (c_void_p, c_bool),
    "free": (None, c_void_p),
    "error": (c_char_p, c_void_p),
    "set_text": (c_int, c_void_p, c_char_p, c_char_p),
    "set_number": (c_int, c_void_p, c_char_p, c_double),
    "set_format": (None, c_void_p, *[c_int] * 6, c_bool, c_bool),
    "open": (c_int, c_void_p, c_void_p, c_void_p),
    "output_depth": (c_int, c_void_p),
    "clean": (c_int, c_void_p, c_int64, c_int64, c_void_p),
    "open_grain": (c_int, c_void_p, c_int, c_int64, c_int64),
    "add_grain": (c_int, c_void_p, c_void_p, c_void_p, c_bool, c_int64),
    "grain_table": (c_char_p, c_void_p, c_bool),
}


class Array(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("frame_stride", c_ssize_t), ("row_stride", c_ssize_t))


Arrays = Array * 3


@cache
def library() -> ctypes.CDLL:
    name = "libjob.dll" if sys.platform == "win32" else "libjob.so"
    loaded = ctypes.CDLL(str(Path(__file__).with_name(name)))
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(loaded, f"uf_job_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


class Job:
    """One use of the library, whose failures become exceptions."""

    def __init__(self, algorithm: str = "nl4d") -> None:
        if algorithm not in ("nl4d", "nlmeans"):
            raise ValueError(f"algorithm must be nl4d or nlmeans, not {algorithm!r}")
        self.handle = library().uf_job_new(algorithm == "nlmeans")
        if not self.handle:
            raise MemoryError

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(library(), f"uf_job_{name}")(self.handle, *arguments):
            message = library().uf_job_error(self.handle).decode(errors="replace")
            raise ERRORS.get(status, RuntimeError)(message)

    def set_option(self, name: str, value: object) -> None:
        if isinstance(value, Real):
            self.call("set_number", name.encode(), float(value))
        elif value is not None:
            text = ",".join(value) if isinstance(value, list | tuple) else str(value)
            self.call("set_text", name.encode(), os.fsencode(text))

    def close(self) -> None:
        library().uf_job_free(self.handle)
