import pytest

from hsegcli.errors import HsegError
from hsegcli.model.settings import SearchModel
from hsegcli.model_files.load import MAX_BYTES, load_model
from hsegcli.options import Options
from hsegcli.published.hseghmm import HsegHMM
from hsegcli.published.mixhmm import MixHMM

HSEG = "method: hseghmm\nstates: [A, AB]\n"
ROW = "{lrr_mean: 0, lrr_sd: 0.2, baf_mean: 0.5, baf_sd: 0.03, mean_length: 1e8, mean_number: 0.8}"
TABLE = "states\tLRR_mean\tLRR_sd\tBAF_mean\tBAF_sd\tmean_length\tmean_number\nFM\t0\t0.2\t0.5\t0.03\t100000000\t0.8\n"
BOMB = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(60))


@pytest.fixture
def load(tmp_path):
    def from_text(text, **options):
        path = tmp_path / "model.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_model(str(path), Options(**options))

    return from_text


@pytest.mark.parametrize(
    ("name", "kind", "states"),
    [("hseg-t", HsegHMM, 12), ("hseg-n", HsegHMM, 12), ("FM20_0.hmm", MixHMM, 20), ("fm09_0", MixHMM, 9)],
)
def test_published_models_are_found_by_name(name, kind, states, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = load_model(name, Options())
    assert (type(model), len(model.states)) == (kind, states)


@pytest.mark.parametrize("name", ["hseg", "mixhmm", "hseg-t", "FM20_0.hmm"])
def test_options_override_any_model(name):
    model = load_model(name, Options(states=("A", " AB"), max_iter=0))
    assert (model.states, model.max_iter) == (["A", "AB"], 0)
    assert isinstance(model, SearchModel) == (name in ("hseg", "mixhmm"))


def test_the_authors_table_is_the_shipped_model_but_for_its_slip(shared):
    theirs = load_model(str(shared / "data/arrays/FM20_0.original.hmm"), Options())
    ours = load_model("FM20_0.hmm", Options())
    assert [name for name in ours.table if ours.table[name] != theirs.table[name]] == ["FFFFMMM"]
    assert list(load_model("FM09_0.hmm", Options()).table.items()) == list(ours.table.items())[:9]


def test_files_as_people_type_them(load):
    model = load("\ufeff" + HSEG.replace("\n", "\r\n") + "tolerance: 1e-6\nmax_iter: 010\nstart: {purity: .5}\n")
    assert (model.tolerance, model.max_iter, model.start.purity, model.start.psi) == (1e-6, 10, 0.5, 1.5)
    assert load("method:\thsegHMM\t\nemission: Normal\nstates: [0, 2+1]").states == ["0", "2+1"]
    merged = load(f"method: mixhmm\ntable:\n  FM: &two {ROW}\n  FF: {{<<: *two, baf_mean: 0}}\n")
    assert (merged.table["FF"].baf_mean, merged.table["FF"].mean_length) == (0, 1e8)
    assert load(TABLE.replace("\t", ";").replace(".", ",")) == load(f"method: mixhmm\ntable:\n  FM: {ROW}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("# only a comment\n", "is empty"),
        ("chrom pos logr\n1 2 3\n", "not a model file"),
        (b"\x1f\x8b\x08\x00\x00", "not a text file"),
        (HSEG + "max_itre: 3", "line 3: max_itre: Object contains unknown field"),
        (HSEG + "start:\n  purty: 0.5", "line 4: start.purty: Object contains unknown field"),
        (HSEG + "states: [A]", "line 3: not a YAML model (the key 'states' is given twice"),
        (HSEG + "start: {purity: 1.5}", "line 3: start.purity: Expected `float` <= 1"),
        (HSEG + "start: {psi: .nan}", "start.psi"),
        (HSEG + "tolerance: .inf", "line 3: tolerance: Expected `float`"),
        (HSEG + "tolerance: 1e999", "line 3: not a YAML model (1e999 is not a finite number"),
        (HSEG + "emission: student", "line 3: emission: Invalid enum value 'student'"),
        (HSEG + "format_version: 2", "format_version 1 only"),
        (HSEG + "---\n" + HSEG, "line 3: not a YAML model (expected a single document"),
        (HSEG + "start:\n\tpsi: 2", "line 4: not a YAML model (while scanning for the next token, found character"),
        (HSEG + "start: &s {psi: *s}", "line 3: not a YAML model (nested more than 10"),
        ("metod: hseghmm", "the key 'method' must be"),
        ("method: [hseghmm]", "must be one of hseghmm, mixhmm, search"),
        ("method: hseghmm", "missing required field `states`"),
        ("method: hseghmm\nstates: [A, AC]", "'AC' is not a state"),
        ("method: hseghmm\nstates: [A, AB, AAB]\nswitch: 0.6", "switch must be below 0.5"),
        (f"method: mixhmm\ntable:\n  FF: {ROW}", "no row for the state FM"),
        (f"method: mixhmm\ntable:\n  FM: {ROW.replace('lrr_sd', 'lrr_ds')}", "line 3: table.FM.lrr_ds"),
        (TABLE.replace("0.03", "0"), "line 2: table.FM.baf_sd"),
        (TABLE.replace("0.03", "NA"), "line 2: table.FM.baf_sd"),
        (TABLE.replace("100000000", "100.000"), "line 2: mean_length 100.000 is ambiguous"),
        (TABLE + TABLE.splitlines()[1], "line 3: the state FM is listed twice"),
        pytest.param(BOMB, "counting aliases", id="aliases"),
        pytest.param("a: " + "[" * 500, "nested more than", id="nesting"),
        pytest.param("#" * (MAX_BYTES + 1), "over 250 kB", id="size"),
    ],
)
def test_a_faulty_file_gets_one_line(load, text, message):
    with pytest.raises(HsegError, match=r"model\.yaml") as caught:
        load(text)
    assert message in str(caught.value) and "\n" not in str(caught.value)


def test_unknown_models_and_states_name_the_remedy():
    with pytest.raises(HsegError, match=r"shipped models are .*hseg-t"):
        load_model("hseg-x", Options())
    with pytest.raises(HsegError, match=r"--states: .* no row for the state 5\+0"):
        load_model("FM09_0.hmm", Options(states=("FM", "5+0")))
