"""The plugin's filters, under the names that vsavd gives them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack, cast

if TYPE_CHECKING:
    from vapoursynth import VideoNode

    from unfleck.options import Nl4dOptions, NlmOptions


def call(function: str, clip: VideoNode, **arguments: Any) -> VideoNode:
    return cast("VideoNode", getattr(cast("Any", clip).unfleck, function)(**arguments))


def Nl4d(clip: VideoNode, **options: Unpack[Nl4dOptions]) -> VideoNode:
    """Cleans along the motion, blind. The best of the three; its dial is `lambda_ht_scale`."""
    return call("NL4D", clip, **options)


def NlmHQ(
    clip: VideoNode, *, guide: VideoNode | None = None, **options: Unpack[NlmOptions]
) -> VideoNode:
    """NLMeans that follows the measured noise; its dial is `sigma_scale`.

    Patches are compared in `guide`, if there is one.
    """
    return call("NLMeans", clip, variant="hq", guide=guide, **options)


def Nlm(
    clip: VideoNode, *, guide: VideoNode | None = None, **options: Unpack[NlmOptions]
) -> VideoNode:
    """Plain NLMeans, which measures nothing; set `strength`.

    Patches are compared in `guide`, if there is one.
    """
    return call("NLMeans", clip, variant="fast", guide=guide, **options)
