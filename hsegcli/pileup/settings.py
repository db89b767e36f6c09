"""What to count, and which rows to keep."""

from dataclasses import dataclass, field
from pathlib import Path

from hsegcli.checks import Range, Rule, Several, check_fields
from hsegcli.parallel import available_cpus

COUNT = Range(0, 2**31 - 1, whole=True)
_RULES: dict[str, Rule] = {
    "min_map_quality": COUNT,
    "min_base_quality": COUNT,
    "min_read_counts": Several(COUNT),
    "max_depth": COUNT,
    "pseudo_snps": COUNT,
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the option of `hsegcli pileup` with the same name; docs/pileup.md describes them."""

    min_map_quality: int = 0
    min_base_quality: int = 0
    min_read_counts: tuple[int, ...] = ()  # one a file; 0 for the files beyond it
    max_depth: int = 0  # 0 for no cap
    pseudo_snps: int = 0
    count_orphans: bool = False
    ignore_overlaps: bool = False
    read_gc: bool = False
    regions: str | None = None
    reference: Path | None = None
    threads: int = field(default_factory=available_cpus)

    def __post_init__(self) -> None:
        check_fields(self, _RULES)
