"""The types of the options. docs/options.md gives each one's range and effect.

None leaves an option at its default. `sigma` runs from 0 to 1, not in 8-bit codes.
"""

from collections.abc import Sequence
from typing import Literal, TypedDict

Preset = Literal["veryfast", "fast", "base", "slow", "veryslow"]
ChannelMode = Literal["luma", "chroma", "lumachroma", "yuv"]


class CommonOptions(TypedDict, total=False):
    preset: Preset | None
    keep_grain: float | None
    output_depth: int | None
    channel_mode: ChannelMode | None
    accelerators: str | Sequence[str] | None
    device: str | None
    threads: int | None
    isa: Literal["best", "baseline", "avx2", "avx512"] | None
    kernel_cache: str | None
    temporal_radius: int | None
    sigma: float | None
    sigma_scale: float | None
    thsad_scale: float | None
    detect_scenes: bool | None
    mc_blksize: int | None
    mc_overlap: int | None
    mc_search: int | None
    mc_pyramid_levels: int | None
    field_lambda: float | None


class Nl4dOptions(CommonOptions, total=False):
    lambda_ht_scale: float | None
    step: int | None
    spatial_radius: int | None
    refine: int | None
    lambda_ht: float | None
    luma_lambda_ht: float | None
    chroma_lambda_ht: float | None
    c_min: float | None
    kaiser_beta: float | None
    noise_map: bool | None
    pooled_threshold: bool | None
    enable_psy: bool | None
    psy_flat_boost: float | None
    psy_chroma_flat_boost: float | None
    psy_shadow_soften: float | None
    psy_flat_texture_cut: float | None
    psy_line_ring: int | None


class NlmOptions(CommonOptions, total=False):
    strength: float | None
    search_radius: int | None
    patch_radius: int | None
    luma_strength: float | None
    chroma_strength: float | None
    self_weight: float | None
    prefilter: str | None
    motion_compensation: bool | None
    auto_strength: bool | None
    noise_floor: bool | None
    temporal_confidence: bool | None


class Options(Nl4dOptions, NlmOptions, total=False):
    variant: Literal["fast", "hq"] | None
