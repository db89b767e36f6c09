import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_results import MB, make_profile, read_rows, segment, whole_genome

from hsegcli.errors import HsegError
from hsegcli.genome.builds import infer_build, load_build, read_cytobands
from hsegcli.genome.genes import Gene, read_genes
from hsegcli.options import Options
from hsegcli.results.annotate import annotate
from hsegcli.results.genes import with_genes, write_genes
from hsegcli.results.scores import compute_scores

HG19, HG38 = load_build("hg19"), load_build("hg38")


def test_shipped_builds_have_their_known_lengths_and_centromeres():
    assert (HG19.lengths["1"], HG38.lengths["1"], HG38.lengths["X"]) == (249_250_621, 248_956_422, 156_040_895)
    assert HG19.centromeres["12"] == (33_300_000, 38_200_000)
    assert list(HG38.lengths) == [*map(str, range(1, 23)), "X", "Y"]


def test_ucsc_file_gives_the_shipped_bands(shared):
    assert read_cytobands(shared / "data/genome/hg19.cytoBand.txt").bands == HG19.bands


@pytest.mark.parametrize("build", [HG19, HG38], ids=["hg19", "hg38"])
def test_build_is_inferred_only_where_positions_settle_it(build):
    ends = {f"chr{chrom}": length - 200_000 for chrom, length in build.lengths.items()}
    assert infer_build(ends) is build
    assert infer_build({chrom: end - 4 * MB for chrom, end in ends.items()}) is None  # fits both
    assert infer_build(ends | {"chr19": 63_800_000}) is None  # hg18's chromosome 19 fits neither
    assert infer_build({chrom: ends[chrom] for chrom in ("chr9", "chr17")}) is None  # rules out one, proves nothing
    assert infer_build({"scaffold_1": 1000}) is None


def test_a_wrong_build_is_refused_and_an_unknown_one_has_no_scars():
    with pytest.raises(HsegError, match=r"ends at 248956422 in hg38; check --genome"):
        annotate(make_profile("a", whole_genome()), Options(genome="hg38"))
    short = make_profile("a", [segment("1", 1, 50 * MB, 1, 0), segment("1", 51 * MB, 100 * MB, 1, 1)])
    unknown, known = (annotate(short, Options(genome=name)).summary for name in (None, "hg38"))
    assert (unknown.genome, unknown.scores["lst"], unknown.scores["genome_doubled"]) == (None, None, False)
    assert (known.genome, known.scores["hrd_sum"]) == ("hg38", 3)


def test_telomeric_tips_as_scarhrd_counts_them(shared):
    rows = [list(row.values()) for row in read_rows(shared / "real/traps/telomeric_tips.txt")]
    segments = [segment(chrom, int(start), int(end), int(a), int(b)) for _, chrom, start, end, _, a, b, _ in rows]
    assert compute_scores(segments, HG19)["telomeric_imbalance"] == 0


def test_cytobands_of_another_species(tmp_path):
    path = tmp_path / "mouse.txt"
    path.write_text("chr2\t5\t9\tqA2\tgneg\nchr2\t0\t5\tqA1\tgpos\nchr1\t0\t4\tp1\tgneg\nchr1\t4\t8\tq1\tgneg\n")
    build = read_cytobands(path)
    assert (build.lengths, build.centromeres) == ({"1": 8, "2": 9}, {"1": (4, 4), "2": (0, 0)})
    path.write_text("chr1\t0\t5\tp1\tgneg\nchr1\t4\t8\tq1\tgneg\n")
    with pytest.raises(HsegError, match="overlap at 1:4"):
        read_cytobands(path)


def chromosome_1(*parts):
    """Each part is its end in Mb, then its copies. The centromere is from 121.5 to 128.9 Mb."""
    starts = [0, *(part[0] for part in parts)]
    return [segment("1", at * MB + 1, end * MB, *copies) for at, (end, *copies) in zip(starts, parts, strict=False)]


@pytest.mark.parametrize(
    ("parts", "scars"),
    [
        ([(249, 1, 0)], (0, 0, 0)),  # a whole chromosome
        ([(100, 1, 0), (249, 2, 0)], (0, 1, 1)),  # LOH all along, in two states
        ([(50, 1, 1), (65, 1, 0), (249, 1, 1)], (0, 2, 0)),  # not longer than 15 Mb
        ([(50, 1, 1), (58, 1, 0), (66, 2, 0), (249, 1, 1)], (1, 0, 0)),  # one run of LOH, of two short states
        ([(50, 1, 1), (52, 4, 1), (249, 1, 1)], (0, 0, 0)),  # smoothed away
        ([(50, 2, 2), (52, 4, 1), (249, 1, 1)], (0, 1, 0)),  # the break survives the smoothing
        ([(50, 2, 2), (52, 4, 1), (54, 5, 1), (249, 1, 1)], (0, 0, 0)),  # the sides are 4 Mb apart
        ([(125, 1, 0), (249, 2, 1)], (1, 0, 0)),  # the break is inside the centromere
        ([(121, 1, 0), (129, 1, 1), (249, 2, 1)], (1, 0, 2)),  # two whole arms
        ([(1, 1, 0), (249, 1, 1)], (0, 0, 0)),  # a tip of no more than 1 Mb
        ([(2, 1, 0), (249, 1, 1)], (0, 0, 1)),
        ([(1, 1, 1), (9, 2, 1), (249, 1, 1)], (0, 0, 1)),  # such a tip hides nothing
        ([(69, 1, 0), (70, 0, 0), (249, 1, 0)], (0, 0, 0)),  # a whole chromosome, but for a small deletion
        ([(50, 2, 2), (249, 3, 1)], (0, 1, 0)),  # a balanced end, whatever the rest
        ([(140, 2, 1), (249, 1, 1)], (0, 1, 0)),  # across the centromere
        ([(200, 1, 1), (220, 2, 1), (249, 2, 1)], (0, 1, 1)),  # equal neighbours
    ],
)
def test_scars(parts, scars):
    scores = compute_scores(
        [*chromosome_1(*parts), segment("X", 1, 30 * MB, 1, 0), segment("X", 31 * MB, 60 * MB, 1, 1)], HG19
    )
    assert (scores["hrd_loh"], scores["lst"], scores["telomeric_imbalance"], scores["hrd_sum"]) == (*scars, sum(scars))


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=20))
def test_fractions_match_a_count_of_bases(parts):
    ends = np.cumsum([part[0] for part in parts]).tolist()
    segments = chromosome_1(*((end, max(a, b), min(a, b)) for end, (_, a, b) in zip(ends, parts, strict=True)))
    major, minor = np.repeat([one[3:5] for one in segments], [part[0] for part in parts], axis=0).T
    base = 2 if np.mean(major >= 2) > 0.5 else 1
    scores = compute_scores(segments, None)
    assert scores["genome_doubled"] == (base == 2)
    assert scores["fraction_altered"] == pytest.approx(np.mean((major != base) | (minor != base)), abs=1e-4)
    assert scores["fraction_loh"] == pytest.approx(np.mean((minor == 0) & (major > 0)), abs=1e-4)


def test_gene_table(tmp_path):
    bed = tmp_path / "genes.bed"
    rows = (
        "chr2 5 9 ABSENT",
        "chr1 900 1000 EDGE",
        "chr1 1200 1300 GAP",
        "chr1 2900 2950 =EXONS",
        "chr1 2990 3020 =EXONS",
    )
    bed.write_text("track name=genes\n" + "".join(row.replace(" ", "\t") + "\n" for row in rows))
    segments = [segment("1", 1, 1000, 1, 1), segment("1", 2000, 3000, 9, 1), segment("1", 3001, 4000, 0, 0)]
    write_genes(with_genes(make_profile("a", segments), read_genes(bed)).genes, tmp_path / "out.tsv")
    columns = "gene", "chrom", "start", "end", "segments", "total", "event", "min_total"
    assert [" ".join(row[name] for name in columns) for row in read_rows(tmp_path / "out.tsv")] == [
        "EDGE 1 901 1000 1 2 normal 2",
        "GAP 1 1201 1300 0 NA NA NA",
        "'=EXONS 1 2901 3020 2 10 amplification 0",
        "ABSENT chr2 6 9 0 NA NA NA",
    ]


def test_gene_lists_with_a_header_without_names_and_with_a_bad_row(tmp_path):
    path = tmp_path / "genes.csv"
    path.write_text("Gene,Chromosome,Start,End\nU6,1,10,20\nU6,1,9000000,9000010\n")
    assert read_genes(path) == [Gene("U6", "1", 11, 20), Gene("U6", "1", 9_000_001, 9_000_010)]
    path.write_text("1\t10\t20\n")
    assert read_genes(path) == [Gene("1:11-20", "1", 11, 20)]
    path.write_text("1\t10\t20\tA\n1\t30\t25\tB\n")
    with pytest.raises(HsegError, match="line 2: a region needs"):
        read_genes(path)


def test_a_spreadsheets_total_row_is_no_chromosome(tmp_path):
    path = tmp_path / "regions.txt"
    path.write_text("chr1\t0\t4\tp1\nchr1\t4\t8\tq1\nTotal\t4\t12\t\n")
    assert list(read_cytobands(path).lengths) == ["1"]
    assert [gene.name for gene in read_genes(path)] == ["p1", "q1"]
