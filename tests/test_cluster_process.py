"""``threshlink cluster`` as a process: full disks, closed streams and signals."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and signals")

FIVE = str(Path(__file__).parents[1] / "examples" / "five.csv")
#: Sends itself a signal once a part of the table is written.
SIGNALLED = """
import os, signal, sys
from threshlink import cli
from threshlink.formats import writing

def write(table, file):
    file.write(b"a part")
    file.flush()
    signal.raise_signal(int(os.environ["SIGNAL"]))

writing._WRITERS[".tsv"] = write
cli.main()
"""


def cluster(*arguments, start=("-m", "threshlink"), **options):
    command = [sys.executable, *start, "cluster", FIVE, "--method", "single", *map(str, arguments)]
    return subprocess.run(command, **{"stderr": subprocess.PIPE, "text": True, **options})


def test_a_full_disk_is_one_message_and_changes_no_file(tmp_path):
    (old := tmp_path / "old.tsv").write_text("old")
    done = cluster("-o", old, "--levels", "/dev/full")
    assert (done.returncode, done.stderr.splitlines()[1:]) == (
        1,
        ["threshlink: error: /dev/full: No space left on device"],
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with open("/dev/full", "w") as full:
        done = cluster(stdout=full)
    assert (done.returncode, done.stderr.splitlines()[1:]) == (1, ["threshlink: error: No space left on device"])


def test_a_closed_pipe_ends_the_run_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = cluster(stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr.splitlines()[1:]) == (141, [])


def test_remarks_stay_out_of_the_table_if_standard_error_is_closed():
    assert cluster(stdout=subprocess.PIPE, preexec_fn=lambda: os.close(2)).stdout.startswith("merge\t")


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_signal_during_output_leaves_the_old_file(tmp_path, name, status, in_foreground):
    (old := tmp_path / "old.tsv").write_text("old")
    done = cluster(
        "-o",
        old,
        start=("-c", SIGNALLED),
        env=os.environ | {"SIGNAL": str(int(signal.Signals[name]))},
    )
    assert (done.returncode, old.read_text(), done.stderr.splitlines()[1:]) == (status, "old", [])
    assert name == "SIGKILL" or list(tmp_path.iterdir()) == [old]
