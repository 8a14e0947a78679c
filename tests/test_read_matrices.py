"""Square matrices, triangles and PHYLIP, in every layout."""

import itertools

import numpy as np
import polars as pl
import pytest
from files import described, refusal, square_of, text_of, written

import threshlink as tl
from threshlink.formats import condensing, text

WORDS = ["17_616026", "NA", "Zoë", "北京", "007", "b", "a"]
NUMBERS = ["101", "007", "55", "3", "12", "9", "2000"]
#: Which cells of the square a shape has.
SHAPES = {
    "square": lambda i, j: True,
    "blank diagonal": lambda i, j: i != j,
    "lower": lambda i, j: j < i,
    "lower with diagonal": lambda i, j: j <= i,
    "upper": lambda i, j: j > i,
    "upper with diagonal": lambda i, j: j >= i,
}


def distances(n, seed=0):
    upper = np.triu(np.random.default_rng(seed).integers(3, 400, (n, n)) / 8, 1)
    return upper + upper.T


def cells_of(matrix, shape, blank):
    """The rows of a shape, in which cells that it lacks are ``blank``, or are left out if that is None."""
    rows = [[f"{x:g}" if SHAPES[shape](i, j) else blank for j, x in enumerate(row)] for i, row in enumerate(matrix)]
    return [[cell for cell in row if cell is not None] for row in rows]


def layouts():
    for shape, blank in itertools.product(SHAPES, [None, "", "NA"]):
        if (shape == "square" and blank is not None) or (shape == "blank diagonal" and blank is None):
            continue
        for corner, named in [("", True), ("snp-dists 0.8.2", True), ("absent", True), ("absent", False)]:
            yield shape, blank, corner, named
        yield shape, blank, None, True
        yield shape, blank, None, False


@pytest.mark.parametrize(("shape", "blank", "corner", "named"), list(layouts()))
def test_every_layout_gives_the_same_matrix(tmp_path, shape, blank, corner, named):
    for n, separator in [(3, "\t"), (4, ","), (5, ";"), (7, " "), (7, "\t")]:
        if blank == "" and (separator == " " or (not named and "diagonal" not in shape)):
            continue  # spaces cannot show a blank cell, and a row of blanks without a name is no row
        matrix, names = distances(n), WORDS[:n]
        rows = [[name] * named + row for name, row in zip(names, cells_of(matrix, shape, blank), strict=True)]
        header = [] if corner is None else [[corner] * (corner != "absent") + names]
        data = tl.read(written(tmp_path, text_of(header + rows, separator)))
        assert data.names == (tuple(names) if named or header else None), (n, separator)
        np.testing.assert_array_equal(square_of(data), matrix)


@pytest.mark.parametrize("shape", ["square", "lower", "lower with diagonal", "upper with diagonal"])
@pytest.mark.parametrize("corner", ["", "id", "absent"])
@pytest.mark.parametrize("names", [NUMBERS, list("1234567"), list("0123456")])
def test_names_that_are_numbers(tmp_path, shape, corner, names):
    matrix = distances(7)
    rows = [[name, *row] for name, row in zip(names, cells_of(matrix, shape, ""), strict=True)]
    data = tl.read(written(tmp_path, text_of([[corner] * (corner != "absent") + names, *rows])))
    assert data.names == tuple(names)
    np.testing.assert_array_equal(square_of(data), matrix)


@pytest.mark.parametrize(
    ("content", "names", "values"),
    [
        (",a\na,0\n", ("a",), []),
        ("snp-dists 0.8.2\ta\na\t0\n", ("a",), []),
        (",a,b\na,0,3\nb,3,0\n", ("a", "b"), [3]),
        (",a,b\na,0\nb,3,0\n", ("a", "b"), [3]),
        ("a,b\n0,3\n3,0\n", ("a", "b"), [3]),
        ("a,0,3\nb,3,0\n", ("a", "b"), [3]),
        ("0,3\n3,0\n", None, [3]),
        ("0,1,2\n1,0,3\n2,3,0\n", None, [1, 2, 3]),
        ("0,0,0\n0,0,0\n0,0,0\n", None, [0, 0, 0]),
        ("3\n4 5\n6 7 8\n", None, [3, 4, 6, 5, 7, 8]),
        ("  a b\nb 1\nc 2 3\n", ("a", "b", "c"), [1, 2, 3]),  # as R prints a dist
        (",b,c\na,1,2\nb,,3\n", ("a", "b", "c"), [1, 2, 3]),
        (",c,a,b\na,2,0,1\nb,3,1,0\nc,0,2,3\n", ("a", "b", "c"), [1, 2, 3]),
        (",X1.a,b.2\n1-a,0,4\nb 2,4,0\n", ("1-a", "b 2"), [4]),  # R has changed the headings
        ("c,b,a,\n2,1,0,a\n3,0,1,b\n0,3,2,c\n", ("a", "b", "c"), [1, 2, 3]),
        (",a,b,c,remark\na,0,1,2,x\nb,1,0,3,y\nc,2,3,0,x\n", ("a", "b", "c"), [1, 2, 3]),
        ('"","a, ""1""",b\n"a, ""1""",0,"1,5"\nb,"1,5",0\n', ('a, "1"', "b"), [1.5]),
        ("Distances\na\t0\nb\t1\t0\nc\t2\t3\t0\n", ("a", "b", "c"), [1, 2, 3]),
        ("Distances\na\nb\t1\nc\t2\t3\n", ("a", "b", "c"), [1, 2, 3]),
        (",a,b,c\na,0,inf,-2\nb,inf,0,1e-3\nc,-2,1e-3,0\n", ("a", "b", "c"), [np.inf, -2, 0.001]),
        ("1\nonly 0\n", ("only",), []),
        ("2\na\nb 3\n", ("a", "b"), [3]),
        ("3\n1\n2 5\n3 6 7\n", ("1", "2", "3"), [5, 6, 7]),
        ("3\n1 0\n2 5 0\n3 6 7 0\n", ("1", "2", "3"), [5, 6, 7]),
        ("3\nE. coli K\nB. subtilis  5\nS. aureus  6 7\n", ("E. coli K", "B. subtilis", "S. aureus"), [5, 6, 7]),
        ("3\nStrain 1  \nStrain 2  5\nABCDEFGHIJ6 7\n", ("Strain 1", "Strain 2", "ABCDEFGHIJ"), [5, 6, 7]),
        ("A title\n\n\t2\na\t0\t3\nb\t3\t0\n", ("a", "b"), [3]),
    ],
)
def test_small_and_odd_matrices(tmp_path, content, names, values):
    data = tl.read(written(tmp_path, content))
    assert (data.names, data.matrix.tolist(), data.similarity) == (names, values, False)


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "blank diagonal"])
@pytest.mark.parametrize("wrap", [2, 100])
@pytest.mark.parametrize("names", [WORDS, NUMBERS, [f"Strain {i}" for i in range(7)]])
def test_phylip(tmp_path, shape, wrap, names):
    matrix = distances(7)
    rows = [
        "\n  ".join(" ".join(row[i : i + wrap]) for i in range(0, 7, wrap)) for row in cells_of(matrix, shape, None)
    ]
    path = written(tmp_path, "    7\n" + "".join(f"{name:10}{row}\n" for name, row in zip(names, rows, strict=True)))
    data = tl.read(path)
    assert data.names == tuple(names)
    np.testing.assert_array_equal(square_of(data), matrix)
    assert "PHYLIP" in described(path)


def test_fastani_matrix_holds_similarities_and_absent_pairs(tmp_path):
    path = written(tmp_path, "3\ng/a.fna\ng/b.fna\t97.123456\ng/c.fna\tNA\t80.500000\n")
    data = tl.read(path)
    assert (data.similarity, data.matrix.tolist()) == (True, [97.123456, -np.inf, 80.5])
    assert "fastANI matrix: 3 objects; similarities" in described(path)


@pytest.mark.parametrize("top", [1, 100])
def test_the_diagonal_shows_similarities(tmp_path, top):
    path = written(tmp_path, f"a\tb\n{top}\t0.25\n0.25\t{top}\n")
    assert tl.read(path).similarity
    assert not tl.read(path, similarity=False).similarity


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,4,0\n", "two values between 'b' and 'c': 3.0 and 4.0"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,,0\n", "row 'c', column 'b': the value is missing"),
        (",a,b,c\na,0,1,NA\nb,1,0,3\nc,NA,3,0\n", "row 'a', column 'c': the value is missing"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2", "row 'c', column 'b': the value is missing"),
        (",a,b,c\na,0,1,2\n\nb,1,0,3x\nc,2,3,0\n", "line 4, column 4: '3x' is not a number"),
        (",a,b,c\na,0,1,2\nb,1,0,3\n", "row 'c', column 'a': the value is missing"),
        (",a,b,c,d\na,0,1,2,3\nb,1,0,3,4\n", "2 rows and 4 columns"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nd,2,3,0\n", "the row 'd' has no column"),
        (",a,b,a\na,0,1,2\nb,1,0,3\na,2,3,0\n", "'a' appears 2 times"),
        (",a,b\na,0,1,5\nb,1,5,0\n", "line 2 has 3 values"),
        ("\ta\tb\na\t0\t1,234\nb\t1,234\t0\n", "'1,234' may stand before decimals or after thousands"),
        (",a,b\na,250,30\nb,30,310\n", "may be similarities"),
        ("3\na\nb 97.5\nc 80.1 99.9\n", "may be similarities"),
        ("1,2,3\n4,5,6\n7,8,9.5\n", 'format="matrix" or format="features"'),
        ("3\na 0 1 2\nb 1 0 3\n", "counts 3 objects, but the file ends after 2"),
        ("2\na 0 1\nb 1 0\n2\na 0 2\nb 2 0\n", "line 4 follows the 2 objects"),
        ("4000000000000\na\nb 1\n", "counts 4,000,000,000,000 objects"),
        ("9" * 5000 + "\na 0\n", "count of 5000 digits"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_matrix_is_refused_with_its_place(tmp_path, content, message):
    assert message in refusal(tmp_path, content)


def test_many_names_without_values_take_no_memory(tmp_path):
    assert "too few" in refusal(tmp_path, "".join(f"n{i}\t1\n" for i in range(70_000)), format="matrix")


@pytest.mark.parametrize("rule", ["min", "max", "mean"])
@pytest.mark.parametrize("kernel", [False, True])
def test_a_matrix_of_many_blocks(tmp_path, monkeypatch, rule, kernel):
    monkeypatch.setattr(text, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(condensing, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(text, "_BLOCKS_FOR_KERNELS", 1 if kernel else 1000)
    random, n = np.random.default_rng(1), 70
    scales = 10.0 ** random.integers(0, 13, (n, n))
    matrix = np.round(random.random((n, n)) * 500 * scales) / scales * (1 - np.eye(n))
    matrix[40, 3], matrix[5, 60] = 1 / 3, 1e-30  # forms that the kernel leaves to Polars
    names, order = [f"s{i}" for i in range(n)], random.permutation(n)
    rows = [[name, *map(repr, row[order].tolist())] for name, row in zip(names, matrix, strict=True)]
    data = tl.read(written(tmp_path, text_of([["", *np.array(names)[order]], *rows])), symmetrize=rule)
    np.testing.assert_array_equal(square_of(data), square_of(tl.Distances(matrix, symmetrize=rule)))


def test_a_matrix_in_parquet_or_a_workbook(tmp_path):
    matrix = distances(5) * 1e-12
    frame = pl.DataFrame({"name": WORDS[:5]} | dict(zip(WORDS[:5], matrix, strict=True)))
    frame.write_parquet(tmp_path / "parquet")
    frame.write_excel(tmp_path / "book.xlsx")
    for data in tl.read(tmp_path / "parquet"), tl.read(tmp_path / "book.xlsx"):
        assert data.names == tuple(WORDS[:5])
        np.testing.assert_allclose(square_of(data), matrix, rtol=1e-15)


def test_arrays_are_mapped_and_recognised(tmp_path):
    path, matrix = tmp_path / "array.npy", distances(4).astype(np.float32)
    for values in matrix, matrix[np.triu_indices(4, 1)]:
        np.save(path, values)
        data = tl.read(path, objects=list("abcd"))
        assert (data.names, data.matrix.dtype, data.matrix.flags.owndata) == (tuple("abcd"), np.float32, False)
        np.testing.assert_array_equal(square_of(data), matrix)
    np.save(path, matrix[:, :3])
    assert tl.read(path, metric="cosine").metric == "cosine"
    np.save(path, np.arange(16).reshape(4, 4))
    assert 'format="matrix" or format="features"' in refusal(tmp_path, path.read_bytes())
    assert isinstance(tl.read(path, "features"), tl.Points)
    assert "NumPy array" in refusal(tmp_path, path.read_bytes().replace(b"(4, 4), }       ", b"(4, 40000000), }"))
