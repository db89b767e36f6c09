"""Options that are given to a later stage than their own: they act then if they still can, and are refused if not."""

from dataclasses import replace
from typing import Any

from hsegcli.data import AnySample, Counts, Probes
from hsegcli.errors import HsegError
from hsegcli.inputs.samples import annotated
from hsegcli.options import Options
from hsegcli.signal.logr import filter_table

READING = ("normal_column", "tumor_column", "depth_column", "tumor_only", "normal", "depth")
ANNOTATING = ("gc", "reference", "pfb", "phase")
FILTERING = ("min_depth", "max_depth", "facets_filters", "thin")


def noting[Kind: AnySample](sample: Kind, options: Options, names: tuple[str, ...]) -> Kind:
    """The sample, with the record that these options have acted on it."""
    return replace(sample, settings=dict(sample.settings) | {name: getattr(options, name) for name in names})


def as_read[Kind: AnySample](sample: Kind, options: Options) -> Kind:
    return noting(sample, options, READING + ANNOTATING)


def caught_up[Kind: AnySample](sample: Kind, options: Options) -> Kind:
    _refuse(sample, options, READING, "read_samples")
    if isinstance(sample, Probes):
        _refuse(sample, options, ("pfb",), "read_samples")  # it joins by the probes' names, which are gone
    if "thin" in dict(sample.settings):
        _refuse(sample, options, FILTERING, "to_logr")
    elif not isinstance(sample, Counts):
        sample = filter_table(sample, options)
    late = _late(sample, options, ANNOTATING)
    if "reference" in late:
        late["gc"] = options.gc  # which wins over it
    return noting(annotated(sample, Options(threads=options.threads, **late)), options, tuple(late))


def _late(sample: AnySample, options: Options, names: tuple[str, ...]) -> dict[str, Any]:
    """Those of the options that are set, and have not acted on the sample."""
    given = vars(options)
    applied = dict(sample.settings)
    unset = vars(Options())
    return {name: given[name] for name in names if given[name] not in (unset[name], applied.get(name))}


def _refuse(sample: AnySample, options: Options, names: tuple[str, ...], stage: str) -> None:
    if late := _late(sample, options, names):
        raise HsegError(f"{', '.join(late)}: too late to act on this sample; give it to {stage} too")
