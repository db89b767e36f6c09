"""The process that draws the picture beside the fit."""

import multiprocessing
from dataclasses import replace

import numpy as np
import pytest
from tumours import simulate

from hsegcli.api import HsegError, Options, fit
from hsegcli.outputs.picture.page import write_picture
from hsegcli.outputs.picture.painter import painter

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")  # the tests' own process has threads


@pytest.fixture(scope="module")
def profile():
    return fit(simulate(loci=4000).sample, Options(threads=1))


def test_each_sample_gets_the_picture_that_would_be_drawn_here(profile, tmp_path):
    with painter() as second:
        for own in (profile, replace(profile, segments=[]), profile.with_summary(sample="other")):
            second.begin(own)
            if own.segments:
                write_picture(own, tmp_path / "here.png")
                for name in ("first.png", "again.png"):
                    second.save(tmp_path / name)
                    assert (tmp_path / name).read_bytes() == (tmp_path / "here.png").read_bytes()


def test_a_failure_to_draw_and_a_death_are_told(profile, tmp_path):
    others = set(multiprocessing.active_children())
    with painter() as second:
        second.begin(replace(profile, fitted=np.empty((0, 2))))
        with pytest.raises(HsegError, match="cannot draw"):
            second.save(tmp_path / "s.png")
        (process,) = set(multiprocessing.active_children()) - others
        process.kill()
        process.join()
        second.begin(profile)
        with pytest.raises(HsegError, match="was killed"):
            second.save(tmp_path / "s.png")
    assert not list(tmp_path.iterdir())


def test_a_call_writes_the_same_picture_with_one_thread_and_two(hsegcli, tmp_path):
    hsegcli("simulate", "exome", "-o", tmp_path, "--loci", 4000, "--mutations", 50)
    for threads in (1, 2):
        mutations = "--mutations", tmp_path / "exome.somatic.vcf"
        hsegcli("call", tmp_path / "exome.csv.gz", *mutations, "-o", tmp_path / str(threads), "--threads", threads)
    assert (tmp_path / "1/exome.png").read_bytes() == (tmp_path / "2/exome.png").read_bytes()
