"""The picture's layout and words."""

import textwrap
from pathlib import Path

from matplotlib.figure import Figure

from hsegcli.outputs.advice import advice, estimates
from hsegcli.outputs.picture.canvas import drawing
from hsegcli.outputs.picture.fits import draw_fits
from hsegcli.outputs.picture.genome import draw_genome
from hsegcli.results.profile import Profile, Summary

_LEFT = 0.052


def write_picture(profile: Profile, path: Path) -> None:
    with drawing(path, (13, 7), layout=None) as figure:
        has_side = profile.summary.landscape is not None
        _draw_heading(figure, profile.summary)
        draw_genome(figure, profile, _LEFT, 0.765 if has_side else 0.985)
        if has_side:
            draw_fits(figure, profile.summary)


def _draw_heading(figure: Figure, summary: Summary) -> None:
    name = "".join(letter if letter.isprintable() else " " for letter in summary.sample)
    figure.text(_LEFT, 0.96, name if len(name) <= 80 else f"{name[:79]}…", size=15, weight="bold")
    facts = [
        *(text[0].upper() + text[1:] for text in estimates(summary)),
        *([f"Sex {summary.sex}"] if summary.sex else []),
        f"{summary.loci['used']:,} loci" if "used" in summary.loci else "",
    ]
    figure.text(_LEFT, 0.925, "     ".join(facts), size=11)
    if notes := textwrap.wrap("  ".join(advice(summary)), 175, break_on_hyphens=False):
        figure.text(_LEFT, 0.907, "\n".join(notes), size=9.5, color="#b2182b", va="top")
