"""Small alignment files for the pileup tests, and a plain count of them with pysam."""

import gzip
import random
import struct
import zlib
from collections import defaultdict
from fractions import Fraction
from itertools import cycle

import pysam
import pysam.bcftools

HEADER = "Chromosome,Position,Ref,Alt"
EOF_BLOCK = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def read(contig, start, cigar="10M", bases=None, quality=30, **fields):
    """`start` is 0-based. Without `bases` the read is all A."""
    segment = pysam.AlignedSegment()
    segment.cigarstring = cigar
    bases = "A" * segment.infer_query_length() if bases is None else bases
    qualities = [quality] * len(bases) if isinstance(quality, int) else quality
    defaults = {"name": None, "flag": 0, "mapq": 60, "mate": -1, "tags": []}
    return (
        {"contig": contig, "start": start, "cigar": cigar, "bases": bases, "qualities": qualities} | defaults | fields
    )


def mates(first, second, name):
    return [
        first | {"name": name, "flag": first["flag"] | 0x63, "mate": second["start"]},
        second | {"name": name, "flag": second["flag"] | 0x93, "mate": first["start"]},
    ]


def write_bam(path, contigs, reads, index=True, sort=True, order="coordinate"):
    header = {"HD": {"VN": "1.6", "SO": order}, "SQ": [{"SN": name, "LN": size} for name, size in contigs.items()]}
    numbers = {name: number for number, name in enumerate(contigs)}
    if sort:
        reads = sorted(reads, key=lambda read: (numbers.get(read["contig"], len(numbers)), read["start"]))
    with pysam.AlignmentFile(str(path), "wb", header=header) as bam:
        for number, fields in enumerate(reads):
            segment = pysam.AlignedSegment(bam.header)
            segment.query_name, segment.flag = fields["name"] or f"single{number}", fields["flag"]
            segment.reference_id, segment.reference_start = numbers.get(fields["contig"], -1), fields["start"]
            segment.next_reference_id = segment.reference_id if fields["mate"] >= 0 else -1
            segment.next_reference_start, segment.mapping_quality = fields["mate"], fields["mapq"]
            segment.cigarstring, segment.query_sequence = fields["cigar"], fields["bases"]
            segment.query_qualities = fields["qualities"] or None
            segment.set_tags(fields["tags"])
            bam.write(segment)
    if index:
        pysam.index(str(path))
    return path


def write_vcf(path, sites, header=""):
    """Sites are (contig, 1-based position, ref, alt)."""
    lines = "".join(f"{contig}\t{position}\t.\t{ref}\t{alt}\t.\t.\t.\n" for contig, position, ref, alt in sites)
    path.write_text(f"##fileformat=VCFv4.2\n{header}#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n{lines}")
    return path


def as_bcf(vcf):
    """Without compression."""
    return gzip.decompress(pysam.bcftools.view("-Ob", str(vcf)))


def write_fasta(path, sequences):
    path.write_text("".join(f">{name}\n{bases}\n" for name, bases in sequences.items()))
    return path


def write_cram(bam, fasta, *options):
    cram = bam.with_suffix(".cram")
    settings = [word for option in options for word in ("--output-fmt-option", option)]
    pysam.view("-C", "-T", str(fasta), *settings, "-o", str(cram), str(bam), catch_stdout=False)
    return cram


def bgzf(data, sizes=(0xFF00,)):
    """Blocks of the given sizes in turn, whatever records they cut."""
    blocks, start = [], 0
    for size in cycle(sizes):
        if start >= len(data):
            break
        text, start = data[start : start + size], start + size
        body = zlib.compress(text, 1, -15) + struct.pack("<II", zlib.crc32(text), len(text))
        blocks.append(EOF_BLOCK[:16] + struct.pack("<H", len(body) + 17) + body)
    return b"".join(blocks) + EOF_BLOCK


def rows(path):
    text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
    assert text.startswith(HEADER)
    return text.splitlines()[1:]


def random_bases(generator, length, letters="ACGT"):
    return "".join(generator.choices(letters, k=length))


def random_reads(seed, contigs, fragments, operations="MMMM=XIDNP"):
    """Odd CIGARs, every flag, and mates that overlap and disagree; some lie at the edges of the index's tiles."""
    generator = random.Random(seed)

    def one(contig, start):
        kinds = generator.choices(operations, k=generator.randrange(1, 6))
        kinds.insert(generator.randrange(len(kinds) + 1), "M")
        kinds = generator.choice(["", "S", "H", "HS"]) + "".join(kinds) + generator.choice(["", "S", "SH"])
        sizes = [generator.choice([1, 2, 9, 17_000] if kind == "N" else [1, 1, 2, 5, 20]) for kind in kinds]
        length = sum(size for size, kind in zip(sizes, kinds, strict=True) if kind in "MIS=X")
        return read(
            contig,
            start,
            "".join(f"{size}{kind}" for size, kind in zip(sizes, kinds, strict=True)),
            random_bases(generator, length, "AAAACCGTN"),
            generator.choices([0, 3, 12, 20, 24, 25, 40], k=length),
            mapq=generator.choice([0, 10, 60, 60, 60, 60]),
            flag=generator.choice([0] * 16 + [0x100, 0x200, 0x400, 0x800]),
        )

    reads = []
    for number in range(fragments):
        contig, start = generator.choice(list(contigs)), generator.choice([0, 16_350, 32_740]) + generator.randrange(50)
        pair = mates(one(contig, start), one(contig, start + generator.randrange(25)), f"pair:{seed}:{number}")
        lost = generator.choice([0] * 5 + [0x2, 0xFF])
        pair = [mate | {"flag": mate["flag"] & ~lost} for mate in pair]
        reads += pair if lost != 0xFF else [pair[0] | {"mate": -1}]
    return reads


def _calls(segment):
    """Position to (base or None in a gap, quality, whether a gap ends here)."""
    calls, position, offset, gap_end = {}, segment.reference_start, 0, None
    bases, qualities = segment.query_sequence, [*segment.query_qualities, 0]
    for operation, size in segment.cigartuples:
        if operation in (pysam.CMATCH, pysam.CEQUAL, pysam.CDIFF):
            calls |= {
                position + n: (bases[offset + n], qualities[offset + n], position + n == gap_end) for n in range(size)
            }
            position, offset = position + size, offset + size
        elif operation in (pysam.CDEL, pysam.CREF_SKIP):
            calls |= dict.fromkeys(range(position, position + size), (None, qualities[offset], False))
            position = gap_end = position + size
        elif operation in (pysam.CINS, pysam.CSOFT_CLIP):
            offset += size
    return calls


def _first_wins(name):
    coin, mask = 0, 2**32 - 1
    for letter in name.encode():
        coin = (31 * coin + letter) & mask
    for up, down in (15, 10), (None, 6), (11, 16):
        coin = (coin + ~(coin << up) if up else 9 * coin) & mask
        coin ^= coin >> down
    return coin & 1


def _fragment(name, calls):
    if len(calls) == 1:
        return calls
    first, second = calls
    if (first[0] is None) != (second[0] is None) or second[2] > first[2]:
        return calls
    if first[0] == second[0]:
        return [(first[0], first[1] + second[1])]
    best = first if first[1] > second[1] or (first[1] == second[1] and _first_wins(name)) else second
    return [(best[0], int(0.8 * best[1]))]


def _is_used(segment, settings):
    if segment.flag & 0x704 or segment.mapping_quality < max(settings.min_map_quality, 1):
        return False
    return segment.is_proper_pair or not segment.is_paired or settings.count_orphans


def _pile(path, settings, wanted):
    piles = defaultdict(lambda: defaultdict(list))
    with pysam.AlignmentFile(str(path)) as bam:
        for number, segment in enumerate(bam):
            if not _is_used(segment, settings):
                continue
            key = segment.query_name if segment.is_proper_pair and not settings.ignore_overlaps else number
            calls = _calls(segment)
            for position in calls.keys() & wanted[segment.reference_name].keys():
                piles[segment.reference_name, position][key].append(calls[position])
    return piles


def _read_gc(path, settings, contig, position):
    with pysam.AlignmentFile(str(path)) as bam:
        covering = [
            segment.query_sequence
            for segment in bam
            if _is_used(segment, settings)
            and segment.reference_name == contig
            and segment.reference_start <= position < segment.reference_end
        ]
    bases = [base for sequence in covering if "=" not in sequence for base in sequence if base in "ACGTSW"]
    return int(Fraction(100 * sum(base in "GCS" for base in bases), len(bases)) + Fraction(1, 2)) if bases else "NA"


def plain_gc(path, settings, lines):
    """The rows, each with the GC of the file's reads there."""
    places = (line.split(",")[:2] for line in lines)
    percents = [_read_gc(path, settings, contig, int(position) - 1) for contig, position in places]
    return [f"{line},{percent}" for line, percent in zip(lines, percents, strict=True)]


def plain_count(paths, contigs, sites, settings):
    """The rows that hsegcli/pileup/__init__.py describes, one position at a time."""
    step = settings.pseudo_snps
    wanted = {name: dict.fromkeys(range(step - 1, size, step) if step else (), "..") for name, size in contigs.items()}
    for contig, position, ref, alt in reversed(sites):
        wanted[contig][position - 1] = ref + alt
    piles, lines = [_pile(path, settings, wanted) for path in paths], []
    for contig, position in sorted(set().union(*piles), key=lambda site: (list(contigs).index(site[0]), site[1])):
        alleles, counts, depths = wanted[contig][position], [], []
        for pile in piles:
            fragments, own = pile.get((contig, position), {}), [0, 0, 0, 0]
            for base, quality, *_ in (call for name, calls in fragments.items() for call in _fragment(name, calls)):
                column = 0 if alleles == ".." else 3 if base is None else (alleles + base).index(base)
                own[column] += quality >= max(settings.min_base_quality, 1)
            counts.append(own)
            depths.append(sum(map(len, fragments.values())))
        deep = all(depth >= least for depth, least in zip(depths, settings.min_read_counts, strict=False))
        if deep and any(sum(own[:3]) for own in counts):
            lines.append(",".join(map(str, [contig, position + 1, *alleles, *(n for own in counts for n in own)])))
    return lines
