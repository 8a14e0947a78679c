"""What holds for every kind of file: the ways people save it, pipes, and damage."""

import contextlib
import gzip
import io
import re
import subprocess
import sys
import tracemalloc
import unicodedata
import zipfile
from unittest import mock

import numpy as np
import openpyxl
import polars as pl
import pytest
from files import described, refusal, square_of, text_of, written
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import threshlink as tl
from threshlink.engine.runtime import Runtime
from threshlink.formats import workbook
from threshlink.formats.condensing import Grid, read_grid
from threshlink.formats.request import Request
from threshlink.formats.text import Text

SAMPLES = {
    "square": "\tZoë\t北京\tc\nZoë\t0\t1.5\t2\n北京\t1.5\t0\t3.25\nc\t2\t3.25\t0\n",
    "triangle": "Zoë\t0\n北京\t1.5\t0\nc\t2\t3.25\t0\n",
    "phylip": "3\nZoë\n北京\t1.5\nc\t2\t3.25\n",
    "fastani matrix": "3\nZoë.fna\n北京.fna\t99.123456\nc.fna\tNA\t80.000001\n",
    "pairs": "Zoë\t北京\t1.5\n北京\tc\t2\nd\tc\t0\n",
    "headed pairs": "query\treference\tani\tcoverage\nZoë\t北京\t99.5\t3\n北京\tc\t92\t4\n",
    "fastani pairs": "Zoë\t北京\t99.5\t10\t12\n北京\tZoë\t99.25\t10\t11\n",
    "mash": "Zoë\t北京\t0.25\t1e-9\t3/1000\nZoë\tZoë\t0\t0\t1000/1000\n",
    "profiles": "FILE\tG1\tG2\tG3\nZoë\t1\tINF-2\t3\n北京\t1\t2\tLNF\nc\t2\t3\t4\nd\t2\t3\t5\n",
    "features": "name\tx\ty\nZoë\t1.5\t2\n北京\t-3\t4.75\nc\t0\t1\n",
}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no last line end": str.rstrip,
    "commas": lambda text: text.replace("\t", ","),
    "spaces": lambda text: text.replace("\t", "   "),
    "commas and spaces": lambda text: text.replace("\t", ", "),
    "decimal commas": lambda text: re.sub(r"(?<=\d)\.", ",", text),
    "semicolons": lambda text: re.sub(r"(?<=\d)\.", ",", text).replace("\t", ";"),
    "quotes": lambda text: re.sub(r"[^\t\n]+", r'"\g<0>"', text).replace("\t", ","),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n") + "\t\t\n \n",
    "trailing separators": lambda text: text.replace("\n", "\t\t\n"),
    "title": lambda text: "Results of week 12, final\n" + text,
    "title and gap": lambda text: "Results\t\t\n\t\t\n" + text,
    "title and commas": lambda text: "Results\n" + text.replace("\t", ","),
    "title and spaces": lambda text: "The results of the last week as exported\n\n" + text.replace("\t", " "),
    "title with a number and spaces": lambda text: "Results of the run for week 12\n" + text.replace("\t", " "),
    "comments": lambda text: "# made by a program\n# version: 2\n" + text,
    "separate accents": lambda text: unicodedata.normalize("NFD", text),
    "gzip": lambda text: gzip.compress(text.encode()),
}
SEEDED = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def essence(data):
    return type(data), data.names, data.similarity, square_of(data).tolist()


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("sample", SAMPLES)
def test_the_way_of_saving_changes_nothing(tmp_path, sample, way):
    clean = tl.read(written(tmp_path, SAMPLES[sample], "clean"))
    assert essence(tl.read(written(tmp_path, SAVED[way](SAMPLES[sample]), "[saved]*"))) == essence(clean)


@pytest.mark.parametrize("sample", SAMPLES)
def test_standard_input(tmp_path, monkeypatch, sample):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(SAMPLES[sample].encode()))))
    assert essence(tl.read("-")) == essence(tl.read(written(tmp_path, SAMPLES[sample])))


def test_a_saved_tree_is_recognised(tmp_path):
    tl.linkage([[0], [1], [5]], "complete").save(path := tmp_path / "tree.csv")
    assert described(path).endswith("as a saved tree: 3 objects, complete linkage")
    assert "threshlink.load" in refusal(tmp_path, path.read_bytes())
    assert "not a saved tree, or is damaged" in refusal(tmp_path, path.read_bytes()[:-40])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"a,b,1\n\xe9,b,2\n", "line 2 is not UTF-8"),
        (SAMPLES["square"].encode("utf-16"), "line 1 is not UTF-8"),
        (gzip.compress(b"a b 1\n" * 99, mtime=0)[:-9], "gzip data is damaged or cut short"),
    ],
)
def test_what_is_no_text(tmp_path, content, message):
    assert message in refusal(tmp_path, content)


def test_another_zip_archive_is_not_taken_for_a_workbook(tmp_path):
    np.savez(buffer := io.BytesIO(), distances=np.ones(3))
    assert "a zip archive of 'distances.npy'; unpack it" in refusal(tmp_path, buffer.getvalue())


def test_a_matrix_beyond_the_free_memory_is_refused_before_it_is_filled(monkeypatch):
    monkeypatch.setattr(Runtime, "memory", 10**9)
    with pytest.raises(tl.InputError, match=r"50,000 objects takes 10\.0GB"):
        read_grid(Grid(50_000, None, [(0, np.zeros(50_000))]), Request(), "")


def far_corner():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(buffer)
    return buffer.getvalue()


def huge_array():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**9)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


ABSURD = {
    "too few for a matrix": lambda: text_of(
        [["", *(names := [f"s{at}" for at in range(30_000)])], *zip(names, "0" * 30_000, strict=True)]
    ),
    "lines are blank": lambda: "\n" * 10**6,
    "reaches to the cell XFD1048576": far_corner,
    "cannot read it as a NumPy array": huge_array,
}


@pytest.mark.parametrize("message", ABSURD)
def test_an_absurd_size_is_refused_without_taking_memory(tmp_path, message):
    content = ABSURD[message]()
    tracemalloc.start()
    try:
        assert message in refusal(tmp_path, content)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_a_workbook_that_hides_its_size_does_not_end_the_process(tmp_path):
    with zipfile.ZipFile(io.BytesIO(far_corner())) as honest, zipfile.ZipFile(buffer := io.BytesIO(), "w") as book:
        for name in honest.namelist():
            book.writestr(name, re.sub(rb"<dimension[^>]*>", b"", honest.read(name)))
    assert "a cell lies so far out" in refusal(tmp_path, buffer.getvalue())


def test_a_workbook_whose_reading_never_ends_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_TRIAL", "while True: pass")
    monkeypatch.setattr(workbook, "_TRIAL_SECONDS", 0.1)
    assert "it is damaged" in refusal(tmp_path, binary_samples()[1])


def test_a_wrong_byte_anywhere_in_a_parquet_file_gives_data_or_our_own_error(tmp_path):
    """One of these makes a run of values claim an absurd length."""
    frame = pl.DataFrame({"name": list("abcdefghijkl"), "x": [1, 2] * 6, "e": [[0.5, 1.0]] * 12})
    frame.write_parquet(buffer := io.BytesIO(), compression="uncompressed", statistics=False)
    content, refused = buffer.getvalue(), 0
    for at in range(4, len(content) - 8):
        try:
            assert tl.read(written(tmp_path, content[:at] + b"\1" + content[at + 1 :])).n >= 1
        except tl.InputError:
            refused += 1
    assert refused > 100


def binary_samples():
    frame, buffers = pl.read_csv(SAMPLES["features"].encode(), separator="\t"), [io.BytesIO() for _ in range(3)]
    frame.write_parquet(buffers[0])
    frame.write_excel(buffers[1])
    np.save(buffers[2], np.arange(6.0))
    return [buffer.getvalue() for buffer in buffers]


SCRAPS = [*'\t\n\r ,;"#01-.ea\0\x1e', "NA", "inf", "1e999", "é", "²", "99999999999", "\n\n", '""']
FORMATS = [None, None, "matrix", "phylip", "pairs", "profiles", "features"]


@st.composite
def damaged(draw, samples):
    content = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(content)))
        scrap = b"".join(draw(st.lists(st.sampled_from(SCRAPS).map(str.encode), max_size=3)))
        content = content[:at] + scrap + content[at + draw(st.sampled_from([0, 1, len(scrap), 9, 9999])) :]
    return content


@settings(SEEDED, max_examples=600)
@given(
    st.binary(max_size=30)
    | st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join)
    | damaged([sample.encode() for sample in SAMPLES.values()])
    | damaged(binary_samples()),
    st.sampled_from(FORMATS),
)
def test_any_bytes_give_data_or_our_own_error(tmp_path, content, format):
    with contextlib.suppress(tl.InputError):
        assert tl.read(written(tmp_path, content), format).n >= 1


@settings(SEEDED, max_examples=150)
@given(
    st.binary(max_size=20) | damaged([b"name,at_1,score\na,1,2.5\nb,2,2024-01-31\n", b'[{"name":"a","at_1":1}]']),
    st.sampled_from([".csv", ".json"]),
)
def test_any_bytes_in_a_file_beside_the_data_give_a_result_or_our_own_error(tmp_path, content, extension):
    pairs, path = written(tmp_path, "a b 1\n"), written(tmp_path, content, "beside" + extension)
    data = tl.read(pairs)
    tree = tl.linkage(data, "single")
    for use in (
        lambda: tl.read(pairs, objects=path).names,
        lambda: tl.cluster_table(tree, 1, previous=path),
        lambda: tl.cluster_summary(data, tree, 1, metadata=path, best_by="score"),
    ):
        with contextlib.suppress(tl.InputError):
            assert len(use())


def outcome(path):
    try:
        return essence(tl.read(path))
    except tl.InputError as error:
        return str(error)


@settings(SEEDED, max_examples=400)
@given(
    damaged(
        [
            SAVED[way](sample.replace("北京", "b").replace("ë", "e")).encode()
            for sample in SAMPLES.values()
            for way in ("crlf", "commas", "spaces", "semicolons", "quotes")
        ]
    )
)
def test_the_kernels_for_large_files_read_what_polars_does(tmp_path, content):
    path = written(tmp_path, content)
    with mock.patch.object(Text, "is_large", True):
        by_kernels = outcome(path)
    assert by_kernels == outcome(path)


NAMES = st.text("ab01 ,;\"'#.-_é北", min_size=1, max_size=6).map(lambda name: f"x{name}".strip())


@settings(SEEDED, max_examples=100)
@given(st.lists(NAMES, min_size=3, max_size=6, unique=True), st.sampled_from("\t,;"), st.data())
def test_what_is_written_reads_back_the_same(tmp_path, names, separator, source):
    n, path = len(names), tmp_path / "file"
    u, v = np.triu_indices(n, 1)
    values = source.draw(st.lists(st.floats(0, 1e30), min_size=len(u), max_size=len(u)))
    matrix = square_of(tl.Distances(values))
    tables = {
        "matrix": pl.DataFrame({"name": names} | dict(zip(names, matrix, strict=True))),
        "pairs": pl.DataFrame({"a": np.array(names)[u], "b": np.array(names)[v], "distance": values}),
    }
    for table in tables.values():
        table.write_csv(path, separator=separator)
        data = tl.read(path)
        assert (data.names, square_of(data).tolist()) == (tuple(names), matrix.tolist())


def test_small_files_load_no_kernels_and_the_import_no_polars(tmp_path):
    path = written(tmp_path, text_of([["", *"abc"], ["a", 0, 1, 2], ["b", 1, 0, 3], ["c", 2, 3, 0]]))
    script = (
        "import sys, threshlink as tl; assert 'polars' not in sys.modules;"
        f"tl.linkage(tl.read({str(path)!r}), 'complete'); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
