"""A whole simulation: each replicate's files, and the evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

lazy from tqdm import tqdm

from hsegcli.parallel import thread_map
from hsegcli.results.store import safe_name
from hsegcli.simulate.designs import DESIGNS
from hsegcli.simulate.evaluate import Accuracy, Outcome, Recovery, accuracy, evaluate, recovery
from hsegcli.simulate.files import write_inputs, write_truth
from hsegcli.simulate.study import Study
from hsegcli.simulate.variants import write_variants
from hsegcli.text import write_table
lazy from hsegcli.simulate.alignments import write_alignments
lazy from hsegcli.simulate.picture import draw_evaluation


class Report(NamedTuple):
    files: dict[str, Path]  # of the first replicate, by the option of `call` that takes them
    recovery: list[Recovery]  # empty without an evaluation
    accuracy: list[Accuracy]
    failures: list[str]


@dataclass(frozen=True, kw_only=True)
class Simulation:
    design: str
    study: Study
    seed: int
    out: Path
    sample: str | None = None
    replicates: int = 1
    evaluate: bool = False
    bam: bool = False
    threads: int = 1

    def run(self) -> Report:
        with tqdm(total=self.replicates, unit="replicate", disable=None, leave=False, delay=1) as progress:

            def one(replicate: int) -> tuple[dict[str, Path], Outcome | None]:
                result = self._replicate(replicate)
                progress.update()
                return result

            # pysam's samtools commands redirect the process's output, so they cannot share it.
            files, outcomes = zip(
                *thread_map(one, range(self.replicates), 1 if self.bam else self.threads), strict=True
            )
        return self._report(files[0], outcomes) if self.evaluate else Report(files[0], [], [], [])

    @property
    def _prefix(self) -> str:
        return safe_name(self.sample or self.design)

    def _replicate(self, replicate: int) -> tuple[dict[str, Path], Outcome | None]:
        name = self._prefix + (f"-{replicate + 1:0{len(str(self.replicates))}}" if self.replicates > 1 else "")
        if self.bam:
            simulated, files = write_alignments(self.study, self.seed, replicate, self.out, name)
        else:
            simulated = DESIGNS[self.design].draw(self.study, self.seed, replicate)
            files = write_inputs(simulated, self.out, name)
        variants = write_variants(simulated, self.study, self.seed, replicate, self.out, name)
        write_truth(simulated, self.study.sex, self.out, name)
        outcome = evaluate(simulated, DESIGNS[self.design], self.study, **variants) if self.evaluate else None
        return files | variants, outcome

    def _report(self, files: dict[str, Path], outcomes: Sequence[Outcome]) -> Report:
        failures = [outcome.failure for outcome in outcomes if outcome.failure]
        design = DESIGNS[self.design]
        report = Report(files, list(recovery(outcomes)), list(accuracy(outcomes)), failures)
        write_table(self.out / f"{self._prefix}.recovery.tsv", Recovery._fields, report.recovery)
        write_table(self.out / f"{self._prefix}.parameters.tsv", Accuracy._fields, report.accuracy)
        truth = design.draw(self.study, self.seed, 0).truth if design.true_states else None
        title = f"{self.design}, fitted with {Path(str(self.study.model)).name}: {self.replicates} replicates"
        draw_evaluation(outcomes, truth, title, self.out / f"{self._prefix}.evaluation.png")
        return report
