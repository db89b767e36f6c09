"""What the tests of the readers share."""

from hsegcli.inputs.samples import read_samples
from hsegcli.options import Options

VCF = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT"


def one(path, **options):
    (sample,) = read_samples(path, Options(**options))
    return sample


def places(sample):
    return list(zip(sample.sites.spread(sample.sites.names).tolist(), sample.sites.pos.tolist(), strict=True))


def listed(reads):
    return {name: values.tolist() for name, values in vars(reads).items() if values is not None}
