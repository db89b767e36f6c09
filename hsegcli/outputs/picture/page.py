"""The picture's layout and words."""

from pathlib import Path
from typing import BinaryIO

from matplotlib.figure import Figure, FigureBase

from hsegcli.outputs.advice import estimates
from hsegcli.outputs.fractions import count_fractions
from hsegcli.outputs.picture.canvas import drawing
from hsegcli.outputs.picture.fits import draw_fits
from hsegcli.outputs.picture.fractions import draw_fractions
from hsegcli.outputs.picture.genome import draw_genome
from hsegcli.outputs.picture.heading import draw_heading
from hsegcli.outputs.verdict import state_verdict
from hsegcli.results.profile import Profile, Summary

_LEFT = 0.052
_WIDTH, _HEIGHT, _FRACTIONS_HEIGHT = 13, 7, 2  # inches


def write_picture(profile: Profile, path: Path | BinaryIO) -> Figure:
    summary = profile.summary
    histograms = count_fractions(summary, profile.mutations)
    height = _HEIGHT + _FRACTIONS_HEIGHT * bool(histograms)
    with drawing(path, (_WIDTH, height), layout=None) as whole:
        top = draw_heading(whole, summary.sample, state_verdict(summary), _facts(summary))
        figure: FigureBase = whole
        if histograms:
            rows = whole.add_gridspec(2, height_ratios=[_HEIGHT, _FRACTIONS_HEIGHT])
            figure = whole.add_subfigure(rows[0])
            top = 1 - (1 - top) * height / _HEIGHT
            draw_fractions(whole.add_subfigure(rows[1]), histograms, _LEFT)
        draw_genome(figure, profile, _LEFT, 0.765 if summary.landscape else 0.985, top)
        if summary.landscape:
            draw_fits(figure, summary, top)
    return whole


def _facts(summary: Summary) -> str:
    facts = [text[0].upper() + text[1:] for text in estimates(summary)]
    if summary.clones:
        shares = [f"{clone.cell_fraction:.0%}" for clone in summary.clones]
        facts.append(f"Clones {', '.join(shares[:4])}" + ", …" * (len(shares) > 4))
    if summary.sex:
        facts.append(f"Sex {summary.sex}")
    if "used" in summary.loci:
        facts.append(f"{summary.loci['used']:,} loci")
    return "     ".join(facts)
