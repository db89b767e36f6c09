"""Holds hsegcli and ASCAT to what is known of the benchmark's real samples, and prints docs/benchmarks.md's tables.

    python benchmarks/real_samples.py BENCH SCRATCH

`hsegcli` must be on the PATH. ASCAT's answers are kept in SCRATCH, and hsegcli's are made anew.
"""

import json
import sys
import tomllib
from collections import Counter
from importlib import import_module
from pathlib import Path
from subprocess import CompletedProcess
from types import ModuleType

from calibration import print_calibration
from peers import ascat, for_ascat

from hsegcli.api import Options

GROUPS = ("sequencing", "arrays", "steady", "healthy")
AFFYMETRIX = ("A0SD", "Affy")
NOT_ASKED_OF_ASCAT = ("sex", "inherited")
OUTCOMES = ("cases", "right", "right and sure", "doubted", "refused", "WRONG")


def options_of(case: dict, folder: Path) -> Options:
    words = case.get("options", "").split()
    given = {flag[2:].replace("-", "_"): value for flag, value in zip(words[::2], words[1::2], strict=True)}
    return Options(**{name: int(value) if value.isdigit() else folder / value for name, value in given.items()})


def judge_ascat(real: ModuleType, name: str, case: dict, scratch: Path, build: str | None) -> str:
    """It states no doubt, but may give no answer. A sample that it finds not aberrant has no purity."""
    out, folder = scratch / "ASCAT" / name, real.CASES.parent
    if not (out / "s.summary.json").exists():
        sample = for_ascat(real.prepare(name, case, folder, scratch), options_of(case, folder))
        platform = "AffySNP6" if Path(case["input"]).name.startswith(AFFYMETRIX) else "Illumina660k"
        ascat({"s": sample}, out, build, platform)
    summary = json.loads((out / "s.summary.json").read_text()) | {"probability": None, "flags": [], "sex": None}
    asked = {key: value for key, value in case.items() if key not in NOT_ASKED_OF_ASCAT}
    return real.judge(asked, CompletedProcess([], 0, "", ""), summary, out)[0]


def main() -> None:
    bench, scratch = map(Path, sys.argv[1:])
    sys.path.append(str(bench))
    real = import_module("real")
    (scratch / "inputs").mkdir(parents=True, exist_ok=True)
    cases, stated = tomllib.loads(real.CASES.read_text()), []
    print(f"| Group | Program | {' | '.join(OUTCOMES)} |\n|---|---|{'--:|' * len(OUTCOMES)}")
    for group in GROUPS:
        tallies = {"hsegcli": Counter(), "ASCAT": Counter()}
        for short, case in cases[group].items():
            name = f"{group}.{short}"
            outcome, _, summary = real.run(name, case, real.CASES.parent, scratch, plot=False)
            if summary["purity"] is not None:
                stated.append((summary["probability"], outcome == "right"))
            if "--tumor-only" in case.get("options", ""):  # ASCAT needs a normal's reads
                continue
            sure = outcome == "right" and not real.in_doubt(summary)
            tallies["hsegcli"].update(["cases", outcome, *["right and sure"] * sure])
            tallies["ASCAT"].update(["cases", judge_ascat(real, name, case, scratch, summary["genome"])])
        for program, tally in tallies.items():
            print(f"| {group} | {program} | {' | '.join(str(tally[outcome]) for outcome in OUTCOMES)} |", flush=True)
    print_calibration(stated)


if __name__ == "__main__":
    main()
