"""Settings of the default models, `hseg` and `mixhmm`. configs/hseg.yaml explains each."""

from typing import Annotated, Literal

import msgspec

Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]
Share = Annotated[float, msgspec.Meta(ge=0, le=0.5)]
Slope = Annotated[float, msgspec.Meta(ge=0.2, le=1.5)]


class SearchModel(msgspec.Struct, tag_field="method", tag="search", forbid_unknown_fields=True, kw_only=True):
    format_version: int = 1
    data: Literal["sequencing", "array"]
    states: list[str]
    max_iter: Annotated[int, msgspec.Meta(ge=0)] = 3
    amplifications: bool = True
    subclonal_share: Share = 0.08
    segment_length: Positive = 1e7
    break_probability: Annotated[float, msgspec.Meta(ge=1e-12, le=0.5)] = 0.001
    short_event: Annotated[float, msgspec.Meta(ge=0, le=1e9)] = 0.0
    logr_tolerance: Annotated[float, msgspec.Meta(ge=1e-4, le=1)] = 0.01
    allelic_tolerance: Annotated[float, msgspec.Meta(ge=1e-4, le=1)] = 0.004
    compression: Slope = 1.0
    compression_sd: Share = 0.0
    saturation: Annotated[float, msgspec.Meta(ge=0, le=0.1)] = 0.0
