"""``threshlink cluster``, from the arguments to the files."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import threshlink as tl
from threshlink.cli import main, options
from threshlink.formats import writing

FIVE = str(Path(__file__).parents[1] / "examples" / "five.csv")
TABLE = "name\tat_7\tat_2\tk_4\nx1\t1\t1\t1\nx2\t2\t2\t2\nx3\t2\t2\t2\nx4\t1\t1\t3\nx5\t1\t3\t4\n"
CUTS = "--method complete --at 7,2 -k 4"


@pytest.fixture
def cluster(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, file=FIVE, fails=False):
        if fails:
            with pytest.raises(SystemExit, match="1"):
                main(["cluster", file, *arguments.split()])
        else:
            main(["cluster", file, *arguments.split()])
        return capsys.readouterr()

    return run


def write_line(places):
    """A matrix of objects on a line."""
    rows = [[name, *(abs(at - other) for other in places.values())] for name, at in places.items()]
    pl.DataFrame(rows, ["name", *places], orient="row").write_csv("line.csv")
    return "line.csv"


def test_the_table_has_one_column_for_each_cut_in_the_order_given(cluster):
    assert cluster(CUTS).out == TABLE


def test_with_no_cut_it_writes_the_merges(cluster):
    assert [line.split("\t") for line in cluster("--method single").out.splitlines()] == [
        ["merge", "height", "size", "a", "b", "a_merge", "b_merge"],
        ["1", "1.0", "2", "x2", "x3", "", ""],
        ["2", "2.0", "2", "x1", "x4", "", ""],
        ["3", "3.0", "3", "x2", "x5", "1", ""],
        ["4", "4.0", "5", "x4", "x5", "2", "3"],
    ]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("t.tsv", lambda path: pl.read_csv(path, separator="\t")),
        ("t.CSV", pl.read_csv),
        ("t.csv.gz", lambda path: pl.read_csv(gzip.decompress(Path(path).read_bytes()))),
        ("t.json", pl.read_json),
        ("t.json.gz", lambda path: pl.read_json(gzip.decompress(Path(path).read_bytes()))),
        ("t.parquet", pl.read_parquet),
        ("t.xlsx", pl.read_excel),
    ],
)
def test_each_format_holds_the_table_and_serves_as_the_previous_one(cluster, name, read):
    assert cluster(f"{CUTS} -o {name}").out == ""
    assert read(name).write_csv(separator="\t") == TABLE
    assert cluster(f"{CUTS} --previous {name}").out == TABLE


def test_a_tree_is_whole_and_can_be_cut_again(cluster):
    assert cluster("--method complete --at 2 -o t.npz -o t.nwk").out.startswith("name\tat_2\n")
    assert Path("t.nwk").read_text() == tl.linkage(tl.read(FIVE), "complete").newick() + "\n"
    assert cluster(CUTS, "t.npz").out == TABLE
    assert "saved tree does not hold" in cluster("--at 2 --summary s.tsv", "t.npz", fails=True).err


def test_names_stay_text_in_a_spreadsheet(cluster):
    names = ["=1+1", "{=SUM(A1)}", "007", "mailto:a", "<r><t>x</t></r>", "@a"]
    pl.DataFrame({"name": names, "=note": names[::-1]}).write_csv("notes.csv")
    file = write_line(dict(zip(names, range(6), strict=True)))
    cluster("--method single --at 0 --metadata notes.csv -o t.xlsx --summary s.xlsx", file)
    for path, column, texts in ("t.xlsx", "A", ["name", *names]), ("t.xlsx", "C", ["=note", *names[::-1]]):
        cells = openpyxl.load_workbook(path).active[column]
        assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(t, "s", None) for t in texts]
    assert {cell.data_type for cell in openpyxl.load_workbook("s.xlsx").active["H"]} == {"s"}


@pytest.mark.parametrize(
    ("arguments", "stop"),
    [
        ("--at 2,7,1", 7),
        ("--at 7 --summary s.tsv", 7),
        ("--at 2 --max-height 8", 8),
        ("--at 2 -k 2", None),
        ("--at 2 -o t.nwk", None),
        ("--at 2 --levels l.tsv", None),
    ],
)
def test_the_work_stops_at_the_highest_cut_when_nothing_needs_more(cluster, monkeypatch, arguments, stop):
    trees = []
    monkeypatch.setattr(
        options, "linkage", lambda *given, **named: trees.append(tl.linkage(*given, **named)) or trees[0]
    )
    cluster(f"--method complete {arguments}")
    assert trees[0].max_height == stop


def test_similarities_stop_at_the_lowest_cut(cluster):
    Path("ani.csv").write_text(",a,b,c\na,100,99,95\nb,99,100,95\nc,95,95,100\n")
    out = cluster("--similarity --method complete --at 99,95 --address", "ani.csv").out
    assert out.splitlines()[1:] == ["a\t1\t1\t1.1", "b\t1\t1\t1.1", "c\t2\t1\t1.2"]


@pytest.mark.parametrize(("heading", "kept"), [("distance", "2 pairs near enough"), ("ani", "1 pair near enough")])
def test_pairs_beyond_every_cut_are_dropped_as_they_are_read(cluster, heading, kept):
    Path("pairs.csv").write_text(f"a,b,{heading}\nx,y,1\ny,z,2\nz,w,9\n")
    assert kept in cluster("--method single --at 3,5", "pairs.csv").err


def test_the_line_on_how_the_file_was_read_names_flags(cluster):
    Path("pairs.csv").write_text("x,y,1\n")
    assert "set --similarity if larger is closer" in cluster("--method single", "pairs.csv").err


@pytest.mark.parametrize("arguments", ["-k 2", "--method single --threads 0", "--method single --memory lots"])
def test_a_wrong_option_is_refused_before_the_file_is_read(cluster, arguments):
    assert cluster(arguments, fails=True).err.startswith("threshlink: error")


def test_it_says_when_ties_decided_a_cut(cluster):
    file = write_line({"a": 0, "b": 2, "c": 4, "d": 20, "e": 21})
    assert "tie" not in cluster("--method complete --at 1.9", file).err
    assert "could change the clusters of at_2; cuts below 2 do not" in cluster("--method complete --at 1,2", file).err
    assert "tie" not in cluster("--method single --at 2 -k 2", file).err
    assert "k_3 splits merges of equal height (2)" in cluster("--method single -k 3", file).err


def test_the_previous_table_may_be_the_output(cluster):
    cluster("--method single --at 1 -o t.tsv", write_line({"a": 0, "b": 5}))
    weekly = "--method single --at 1 -o t.tsv --previous t.tsv --changes c.tsv"
    assert "numbers_used" in cluster(weekly, write_line({"a": 0, "aa": 1})).err
    assert pl.read_csv("c.tsv", separator="\t")["change"].to_list() == ["grew", "vanished"]
    cluster(f"{weekly} --summary s.tsv", write_line({"0": 9, "a": 0}))
    assert Path("t.tsv").read_text() == "name\tat_1\n0\t3\na\t1\n"
    summary = pl.read_csv("s.tsv", separator="\t")
    assert summary.select("cluster", "nearest", "representative").rows() == [(1, 3, "a"), (3, 1, "0")]


def test_a_column_of_the_metadata_picks_representatives(cluster, caplog):
    Path("m.csv").write_text("id,quality\nx1,90\nx4,100\nx3,9\nx9,1\n")
    cluster("--method complete -k 2 --metadata m.csv --best-by quality --summary s.csv")
    assert pl.read_csv("s.csv")["representative"].to_list() == ["x4", "x3"]
    assert caplog.text.count("'x9'") == 1


def test_lists_in_the_metadata_become_text(cluster):
    Path("m.json").write_text('[{"id": "x1", "tags": [1, 2]}, {"id": "x2"}]')
    assert cluster("--method single -k 1 --metadata m.json").out.splitlines()[1:3] == ["x1\t1\t[1, 2]", "x2\t1\t"]


def test_help_in_choosing_a_cut(cluster):
    printed = cluster("--method complete --levels l.csv --levels-plot l.svg --cophenetic")
    assert printed.out == ""
    assert "correlation is 0.7187" in printed.err
    assert pl.read_csv("l.csv")["clusters"].to_list() == [4, 3, 2, 1]
    assert "<svg" in Path("l.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-k 9", "from 1 to the 5 objects"),
        ("--at 7 --max-height 3", "stopped at --max-height 3"),
        ("--at 2 -o t.docx", "cannot tell the format"),
        ("--at 2 --summary nowhere/s.tsv", "No such file or directory"),
        ("--at 2 --summary ./old.tsv", "would overwrite"),
        ("--at 2 --metadata other.tsv --summary other.tsv", "would overwrite"),
        ("--at 2 --previous other.tsv --changes other.tsv", "would overwrite"),
        ("--at 3 --previous old.tsv", "has the cuts at_2, but this run has at_3"),
        ("--at 2 --previous gone.tsv", "gone.tsv"),
        ("--at 2 --changes other.tsv", "--changes needs --previous"),
        ("--address", "--address needs a cut"),
        ("--at 2 --summary s.tsv --metadata other.tsv --best-by size", "has no column 'size'"),
        ("--at 2 --levels-plot l.gif", "must end in .png"),
        ("--at 2 --summary other.tsv --levels l.xlsx", "do not fit a sheet"),
    ],
)
def test_a_mistake_leaves_every_file_as_it_was(cluster, monkeypatch, arguments, message):
    monkeypatch.setattr(writing, "_SHEET_ROWS", 2)
    before = dict.fromkeys(["old.tsv", "other.tsv"], "name\tat_2\nx1\t1\n")
    for name, text in before.items():
        Path(name).write_text(text)
    printed = cluster(f"--method single -o old.tsv {arguments}", fails=True)
    assert message in printed.err
    assert printed.out == ""
    assert {name: Path(name).read_text() for name in os.listdir()} == before


def test_the_input_is_never_overwritten(cluster):
    assert "also given as FILE" in cluster("--method single -o line.csv", write_line({"a": 0, "b": 1}), fails=True).err


def test_a_small_job_loads_no_kernels(tmp_path):
    arguments = ["cluster", FIVE, *CUTS.split(), "--cophenetic", "--summary", str(tmp_path / "s.tsv")]
    script = f"import sys, threshlink.cli as cli; cli.main({arguments}); assert 'numba' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == TABLE
