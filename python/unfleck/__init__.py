"""Blind video denoising for VapourSynth clips and numpy arrays.

`import unfleck as avd` stands in for `import vsavd as avd`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from unfleck.clips import Nl4d, Nlm, NlmHQ
from unfleck.options import ChannelMode, Preset

__all__ = ["ChannelMode", "Nl4d", "Nlm", "NlmHQ", "Preset", "denoise", "grain_table"]

if TYPE_CHECKING:
    from unfleck.arrays import denoise
    from unfleck.grain import grain_table
else:

    def __getattr__(name: str) -> object:
        # Importing numpy and ctypes would slow the start of every chunk of an encode.
        module = {"denoise": "arrays", "grain_table": "grain"}.get(name)
        if not module:
            raise AttributeError(f"module 'unfleck' has no attribute {name!r}")
        return getattr(import_module(f"unfleck.{module}"), name)
