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
_NOTES_TOP, _LINE = 0.907, 0.0225
_VERDICT_COLORS = {"sound": "#1b7837", "doubtful": "#b2182b"}


def write_picture(profile: Profile, path: Path) -> None:
    summary = profile.summary
    notes = textwrap.wrap("  ".join(advice(summary)), 175, break_on_hyphens=False)
    top = _NOTES_TOP - _LINE * max(len(notes), 2) - 0.005
    with drawing(path, (13, 7), layout=None) as figure:
        _draw_heading(figure, summary)
        figure.text(_LEFT, _NOTES_TOP, "\n".join(notes), size=9.5, color="#b2182b", va="top")
        draw_genome(figure, profile, _LEFT, 0.765 if summary.landscape else 0.985, top)
        if summary.landscape:
            draw_fits(figure, summary, top)


def _draw_heading(figure: Figure, summary: Summary) -> None:
    name = "".join(letter if letter.isprintable() else " " for letter in summary.sample)
    figure.text(_LEFT, 0.96, name if len(name) <= 70 else f"{name[:69]}…", size=15, weight="bold")
    badge = {"boxstyle": "round", "facecolor": _VERDICT_COLORS.get(summary.verdict, "#5f6b7c"), "linewidth": 0}
    verdict = summary.verdict.replace("_", " ")
    figure.text(0.98, 0.96, verdict, size=12, weight="bold", color="white", ha="right", bbox=badge)
    facts = [text[0].upper() + text[1:] for text in estimates(summary)]
    if summary.clones:
        shares = [f"{clone.cell_fraction:.0%}" for clone in summary.clones]
        facts.append(f"Clones {', '.join(shares[:4])}" + ", …" * (len(shares) > 4))
    if summary.sex:
        facts.append(f"Sex {summary.sex}")
    if "used" in summary.loci:
        facts.append(f"{summary.loci['used']:,} loci")
    figure.text(_LEFT, 0.925, "     ".join(facts), size=11)
