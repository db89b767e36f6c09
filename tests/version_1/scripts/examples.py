from pathlib import Path

from hsegcli.api import HsegError, Options, call, call_each, fit, read_result, read_samples, to_logr, write_result
from hsegcli.pileup.run import pileup
from hsegcli.pileup.settings import Settings
from hsegcli.simulate.designs import DESIGNS
from hsegcli.simulate.exome import simulate_exome
from hsegcli.simulate.study import Region, Study

(summary,) = call("examples/tumour.csv.gz", "python", Options(plot=False, tracks=False))
(again,) = call_each("examples/tumour.csv.gz", "python", Options(plot=False, tracks=False))
segment = read_result("python/tumour.summary.json").segments[0]

counts = next(read_samples("examples/tumour.csv.gz"))
options = Options(sample="ploidy-4", ploidy=4, states=("A", "AB", "AAB", "AABB"), plot=False, tracks=False)
loci = to_logr(counts, options)
profile = fit(counts, options)
result = read_result(write_result(profile, "python", options))
posteriors = list(profile.calls())

settings = Settings(min_map_quality=15, min_base_quality=20, pseudo_snps=100, min_read_counts=(25, 0))
reads = [Path("demo/exome.normal.bam"), Path("demo/exome.tumor.bam")]
account = pileup(Path("demo/exome.snps.vcf"), Path("python/counts.csv.gz"), reads, settings)
print(*account.lines(), sep="\n")

study = Study(purity=0.4, karyotype=[Region("8", 1, 146_000_000, 3, 1)], homozygous_runs=[("2", 1, 20_000_000)])
simulated = simulate_exome(study, seed=1)
print(simulated.annotated(), DESIGNS["exome"], HsegError)
