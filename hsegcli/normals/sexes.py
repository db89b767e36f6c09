"""The sex of each sequenced normal, and what brings its X and Y to two copies."""

import numpy as np

from hsegcli.data import Floats, Sites
from hsegcli.normals.blocks import blocks, median, some_targets
from hsegcli.normals.shelf import Shelved
from hsegcli.runs import sampled_quantile

LOOKED_AT = 2000  # targets
ONE_X = -0.5  # the log2 depth of X under which it is one copy


def settle_sexes(normals: list[Shelved], sites: Sites) -> float | None:
    """Gives the log2 depth of a woman's X over a man's, if there are both. It is often a little under 1.

    X's depth among the normals tells its copies, once those whose SNPs or Y tell their sex have shown where two lie.
    """
    levels = _x_levels(normals, sites)
    sexes = [normal.record.sex for normal in normals]
    male = np.array([sex == "XY" if sex else level < ONE_X for sex, level in zip(sexes, levels, strict=True)])
    from_two = levels - median((levels + male)[:, None])
    one, two = from_two < ONE_X, from_two >= ONE_X
    gap = float(np.median(levels[two]) - np.median(levels[one])) if one.any() and two.any() else None
    for normal, one_x, two_x in zip(normals, one, two, strict=True):
        if one_x:
            normal.record.sex, normal.lifts["X"] = "XY", gap or 1.0
        elif two_x:
            normal.record.sex = normal.record.sex or "XX"
        normal.lifts["Y"] = 1.0 if normal.record.sex == "XY" else np.nan
    return gap


def _x_levels(normals: list[Shelved], sites: Sites) -> Floats:
    """Against the autosomes; NaN without an X."""
    on_x = sites.take(sites.spread([name == "X" for name in sites.names]))
    if not len(on_x):
        return np.full(len(normals), np.nan)
    parts = list(blocks(normals, some_targets(on_x, "sequencing", LOOKED_AT), "sequencing"))
    usual = sampled_quantile(np.concatenate([block.level for block in parts]))
    return usual + median(np.concatenate([block.logr for block in parts], axis=1).T)
