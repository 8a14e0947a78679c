"""Tables of features and allele profiles."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from files import described, refusal, square_of, text_of, written
from scipy.spatial.distance import cdist

import threshlink as tl
from threshlink.formats import text
from threshlink.formats.text_table import read_text_table

X = np.array([[1.5, 2], [3, 7.25], [-4, 1], [0.5, 9]])
TABLE = "name,x,group,y\n007,1.5,p,2\nNA,3,p,7.25\nc,-4,q,1\nd,0.5,q,9\n"


def test_text_columns_are_reported(tmp_path):
    data = tl.read(path := written(tmp_path, TABLE))
    assert data.names == ("007", "NA", "c", "d")
    np.testing.assert_array_equal(square_of(data), cdist(X, X))
    assert described(path).endswith(
        "2 features; euclidean distances; from the columns 'x', 'y'; left out text: 'group'"
    )


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("1.5 2\n3 7.25\n-4 1\n0.5 9\n", None),
        ("x,y\n1.5,2\n3,7.25\n-4,1\n0.5,9\n", None),
        ("0,1\n1.5,2.0\n3.0,7.25\n-4.0,1.0\n0.5,9.0\n", None),
        ("a,1.5,2\nb,3,7.25\nc,-4,1\nd,0.5,9\n", "abcd"),
        ("x\ty\na\t1.5\t2\nb\t3\t7.25\nc\t-4\t1\nd\t0.5\t9\n", "abcd"),
        (",0,1\n0,1.5,2\n1,3,7.25\n2,-4,1\n3,0.5,9\n", "0123"),
        ("sample_id,x,y\n4,1.5,2\n3,3,7.25\n2,-4,1\n1,0.5,9\n", "4321"),
        ("land,2019,2020\na,1.5,2\nb,3,7.25\nc,-4,1\nd,0.5,9\n", "abcd"),
        ("kind,x,y,who\np,1.5,2,a\np,3,7.25,b\nq,\u22124,1,c\nq,0.5,9,d\n", "abcd"),
        ('who,x,y,note\na,1.5,2,"two\nlines"\nb,3,7.25,\nc,-4,1,\nd,0.5,9,\n', "abcd"),
    ],
)
def test_headers_and_names_are_told_from_features(tmp_path, content, names):
    data = tl.read(written(tmp_path, content))
    assert data.names == (names and tuple(names))
    np.testing.assert_array_equal(square_of(data), cdist(X, X))


def test_options_for_features(tmp_path):
    path = written(tmp_path, TABLE)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    for options, expected in [
        ({"metric": "cosine"}, cdist(X, X, "cosine")),
        ({"p": 3}, cdist(X, X, "minkowski", p=3)),
        ({"columns": "y"}, cdist(X[:, 1:], X[:, 1:])),
        ({"standardize": True}, cdist(scaled, scaled)),
        ({"where": "group=q"}, cdist(X[2:], X[2:])),
    ]:
        np.testing.assert_allclose(square_of(tl.read(path, **options)), expected, atol=1e-14)
    assert tl.read(path, names="y").names == ("2", "7.25", "1", "9")


def test_standardizing_does_not_depend_on_row_order(tmp_path):
    rows = [[f"r{i}", *row, 5] for i, row in enumerate(np.random.default_rng(0).normal(size=(60, 3)).tolist())]
    one, other = (tl.read(written(tmp_path, text_of(order)), standardize=True) for order in (rows, rows[::-1]))
    np.testing.assert_array_equal(one.rows, other.rows[::-1])


def test_places_by_column_name(tmp_path):
    expected = square_of(tl.Points([[-20.4, 181.6], [-26, 184.1], [-17.9, -178.3]], "haversine"))
    only = "site,Longitude,Latitude\na,181.6,-20.4\nb,184.1,-26\nc,-178.3,-17.9\n"
    more = "Lat,Depth,Long\n-20.4,5,181.6\n-26,6,184.1\n-17.9,7,-178.3\n"
    np.testing.assert_array_equal(square_of(tl.read(written(tmp_path, only))), expected)
    np.testing.assert_array_equal(square_of(tl.read(written(tmp_path, more), metric="haversine")), expected)


def test_parquet_and_workbooks(tmp_path):
    names = ["007", "NA", "c", "d"]
    pl.DataFrame({"embedding": X.tolist(), "id": names}).write_parquet(tmp_path / "lists")
    pd.DataFrame(X, names).to_parquet(tmp_path / "pandas")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Some text"]}).to_excel(book, sheet_name="Cover")
        pd.DataFrame(X, names, ["x", "y"]).to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    for name, options in (
        ("lists", {}),
        ("lists", {"columns": "embedding"}),
        ("pandas", {}),
        ("book.xlsx", {"sheet": "Data"}),
    ):
        data = tl.read(tmp_path / name, **options)
        assert data.names == tuple(names)
        np.testing.assert_array_equal(square_of(data), cdist(X, X))
    assert "'Cover', 'Data'" in refusal(tmp_path, (tmp_path / "book.xlsx").read_bytes())


def test_quoted_line_breaks_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 50)
    frame = pl.DataFrame({"id": [f"r{i}" for i in range(200)], "text": ['a,"b"\nc\nd'] * 200, "x": np.arange(200) / 2})
    frame.write_csv(tmp_path / "file")
    assert tl.read(tmp_path / "file", "features").rows.ravel().tolist() == frame["x"].to_list()
    assert read_text_table(tmp_path / "file").equals(frame.cast(pl.String))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (TABLE.replace("7.25", ""), {}, "line 3, column 'y': the value is missing"),
        (TABLE.replace("7.25", "ca. 7"), {}, "line 3, column 'y': 'ca. 7' is not a number"),
        (TABLE.replace("7.25", "inf"), {}, "line 3, column 'y': the value is infinite"),
        (TABLE.replace("\nd,", "\nc,"), {}, "'c' appears 2 times"),
        (TABLE + "Total,1,,19.25\n", {}, "looks like a sum"),
        ("id,x,share\na,1,5%\nb,2,7%\nc,3,9%\n", {}, "'5%' is not a number"),
        ("id;x;y\na;1,5;1.200\nb;2,5;900\nc;1;2\n", {}, "'1.200' may stand"),
        (TABLE, {"columns": "x,group"}, "'p' is not a number"),
        (TABLE, {"format": "features", "similarity": True}, "does not apply to a table of features"),
        (TABLE, {"metric": "haversine", "standardize": True}, "would change"),
        ("id,a,b,c,d,e\nx,1,2,3,4,5\ny,1,2,3,4,6\n", {}, 'format="profiles" or format="features"'),
        ("FILE\tG1\tG2\nx\t1\t2\ny\tINF-1\t~2\nz\t1\t3\n", {}, "line 3, column 'G2': '~2' is not an allele"),
        ("FILE\tG1\tG2\nx\t1\t2\ny\t1\t3\nThe end\n", {}, "line 4, column 'G1': the whole row is blank"),
        ("id,a,b,c\nx,1,LNF,1.23457E+11\ny,1,2,2E+11\nz,2,3,LNF\n", {}, "'c' holds numbers such as 1.23457E+11"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(tmp_path, content, options, message):
    assert message in refusal(tmp_path, content, **options)


MISSING = ["", "0", "-", "?", "_", "LNF", "ASM", "ALM", "NIPH", "NIPHEM", "PLOT3", "PLOT5"]
SPELLINGS = [
    lambda allele, row: f"INF-{allele}" if row % 3 == 0 else f"{allele}.0" if row % 7 == 0 else str(allele),
    lambda allele, row: f"{'INF-' * (row % 2)}{allele + 4_000_000_000}",
    lambda allele, row: (f"{allele}e0a0488" * 4).upper() if row % 2 else f"{allele}e0a0488" * 4,
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_profiles_count_the_loci_that_differ_where_both_are_called(tmp_path, monkeypatch, spelling):
    monkeypatch.setattr(text, "BLOCK_BYTES", 300)
    random = np.random.default_rng(4)
    codes = random.integers(4, size=(40, 9))
    rows = [
        [f"s{i}", i, *(spelling(code, i) if code else random.choice(MISSING) for code in row), "Peru"]
        for i, row in enumerate(codes.tolist())
    ]
    path = written(tmp_path, text_of([["sample", "ST", *(f"G{j}" for j in range(9)), "country"], *rows]))
    expected = ((codes[:, None] != codes) & (codes[:, None] > 0) & (codes > 0)).sum(axis=2)
    np.testing.assert_array_equal(square_of(tl.read(path)), expected)
    assert "9 loci; distances in differing alleles; left out as no loci: 'ST', 'country'" in described(path)


@pytest.mark.parametrize("options", [{"format": "profiles"}, {"metric": "alleles"}])
def test_whole_numbers_are_profiles_on_request(tmp_path, options):
    path = written(tmp_path, "id,a,b,c,d,e\nx,1,2,3,4,5\ny,1,0,3,9,70\n")
    assert square_of(tl.read(path, **options))[0, 1] == 2
    assert square_of(tl.read(path, **options, columns="a,b,d"))[0, 1] == 1


@pytest.mark.parametrize(
    "content",
    [
        "id,country,year\n007,Peru,\nNA,,2020\n",
        "\ufeffMy samples\r\n\r\nid; country; year\r\n007; Peru;\r\n;;\r\nNA; ; 2020\r\n",
        'id\tcountry\tyear\n"007"\tPeru\nNA\t""\t2020\n',
    ],
)
def test_a_table_of_text(tmp_path, content):
    table = read_text_table(written(tmp_path, content))
    assert (table.columns, table.rows()) == (["id", "country", "year"], [("007", "Peru", None), ("NA", None, "2020")])


def test_profiles_may_have_a_column_of_other_numbers(tmp_path):
    path = written(tmp_path, "id,a,b,called\nx,1,INF-2,1.0\ny,LNF,3,0.5\nz,2,2,1.0\n")
    assert described(path).endswith("2 loci; distances in differing alleles; left out as no loci: 'called'")
