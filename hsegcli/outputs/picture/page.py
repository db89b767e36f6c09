"""The picture's layout and words."""

from pathlib import Path

from hsegcli.outputs.advice import estimates
from hsegcli.outputs.picture.canvas import drawing
from hsegcli.outputs.picture.fits import draw_fits
from hsegcli.outputs.picture.genome import draw_genome
from hsegcli.outputs.picture.heading import draw_heading
from hsegcli.outputs.verdict import state_verdict
from hsegcli.results.profile import Profile, Summary

_LEFT = 0.052


def write_picture(profile: Profile, path: Path) -> None:
    summary = profile.summary
    with drawing(path, (13, 7), layout=None) as figure:
        top = draw_heading(figure, summary.sample, state_verdict(summary), _facts(summary))
        draw_genome(figure, profile, _LEFT, 0.765 if summary.landscape else 0.985, top)
        if summary.landscape:
            draw_fits(figure, summary, top)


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
