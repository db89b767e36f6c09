"""The samples' gene tables as one, with each row saying how far its fit is trusted and who chose it."""

from collections.abc import Iterator

from hsegcli.errors import HsegError
from hsegcli.outputs.advice import describe_fit
from hsegcli.outputs.exports.request import Request
from hsegcli.results.annotate import gene_calls
from hsegcli.results.calls import cells
from hsegcli.results.profile import GeneCall
from hsegcli.text import write_table

OF_THE_FIT = "purity", "ploidy", "probability", "verdict", "reviewed_by", "review_date", "review_note"


def export(request: Request) -> None:
    write_table(request.out, ("sample", *GeneCall._fields, *OF_THE_FIT), _rows(request))


def _rows(request: Request) -> Iterator[tuple[object, ...]]:
    for result in request.results():
        sample, fit = result.summary.sample, describe_fit(result.summary)
        if not (calls := gene_calls(result, build=request.build)):
            raise HsegError(f"{sample} has no genes, as its build is not known; add them with hsegcli annotate --genes")
        for call in calls:
            yield sample, *cells(call), *(fit.get(name) for name in OF_THE_FIT)
