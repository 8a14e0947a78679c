"""Real worker processes, which start from an empty kernel cache."""

import gc
import logging
import os
import signal
import subprocess
import sys
import time

import dask.array as da
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from scipy.spatial.distance import pdist, squareform

import threshlink as tl
from threshlink import crossovers
from threshlink.cli import main
from threshlink.cli.workers import Spreading
from threshlink.engine import complete, contract

pytestmark = pytest.mark.xdist_group("dask")
METHODS = ["single", "complete"]
RANDOM = np.random.default_rng(0)
POINTS = RANDOM.integers(3, size=(4000, 70)).astype(np.float32)
NAMES = [f"s{number}" for number in RANDOM.permutation(len(POINTS))]
TIED = pdist(RANDOM.integers(30, size=(900, 3)), "cityblock")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    environment = {"NUMBA_CACHE_DIR": str(tmp_path_factory.mktemp("kernels"))}
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.CRITICAL,
        "env": environment,
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(autouse=True)
def small_jobs_are_spread(monkeypatch):
    monkeypatch.setattr(crossovers, "_BRIEF_NANOSECONDS", 0)


def assert_same(tree, expected):
    np.testing.assert_array_equal(tree, expected)
    np.testing.assert_array_equal(tree.pairs, expected.pairs)
    assert tree.unique_below == expected.unique_below


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def assert_nothing_is_left(client):
    deadline = time.monotonic() + 20
    while client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_points(client, method, metric):
    X, before = POINTS if metric == "euclidean" else POINTS[:1000, :9], tasks_run(client)
    expected = tl.linkage(tl.Points(X, metric, NAMES[: len(X)]), method)
    assert_same(tl.linkage(tl.Points(X, metric, NAMES[: len(X)]), method, client=client), expected)
    assert tasks_run(client) > before
    assert_same(
        tl.linkage(tl.Points(da.from_array(X, (700, 50)), metric, NAMES[: len(X)]), method, client=client), expected
    )
    assert_nothing_is_left(client)


def test_a_brief_job_stays_local(client, caplog, monkeypatch):
    monkeypatch.undo()
    before = tasks_run(client)
    assert_same(tl.linkage(POINTS, "single", client=client), tl.linkage(POINTS, "single"))
    assert tasks_run(client) == before
    assert "one machine is quicker for so few points" in caplog.text
    tl.linkage(tl.Points(POINTS[:700], "minkowski", p=3), "single", client=client)
    assert tasks_run(client) > before, "powers are dear"


def test_large_arrays_are_sent_once(client, monkeypatch):
    sent, scatter = [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda values, **options: sent.extend(values) or scatter(values, **options))
    tl.linkage(POINTS, "complete", max_height=8, client=client)
    arrays = [value.array for value in sent if not isinstance(value, bytes)]
    assert len(sent) - len(arrays) > 2, "there were several passes"
    assert sorted(array.shape for array in arrays) == [(4000, 70), (4000, 72)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("chunks", [(250, 250), (400, 130), (90_000,)])
def test_matrices(client, method, chunks, monkeypatch):
    monkeypatch.setattr(complete, "DENSE_CLUSTERS", 50)
    values, names = -(squareform(TIED) if len(chunks) == 2 else TIED), NAMES[:900]
    data = tl.Distances(da.from_array(values, chunks), names, similarity=True)
    assert_same(tl.linkage(data, method, client=client), tl.linkage(tl.Distances(values, names, True), method))


@pytest.mark.parametrize("method", METHODS)
def test_empty_chunks(method):
    values = da.from_array(squareform(TIED), [(0, 450, 0, 450, 0)] * 2)
    assert_same(tl.linkage(tl.Distances(values), method), tl.linkage(TIED, method))


def test_arrays_that_are_not_plain_numbers():
    values = da.from_array(TIED.astype(int), 100_000)
    points = da.from_array(POINTS[:50], 20)
    for data, message in [
        (da.ma.masked_equal(values, 7), "masked"),
        (da.ma.masked_equal(points, 1), "masked"),
        (values * 1j, "real numbers"),
        (values[values > 0], "compute_chunk_sizes"),
    ]:
        with pytest.raises(tl.InputError, match=message):
            tl.linkage(data, "single")
    assert_same(tl.linkage(da.ma.masked_equal(values, -1), "single"), tl.linkage(TIED, "single"))


@pytest.mark.parametrize("method", [*METHODS, "average"])
def test_a_persisted_matrix_in_scipys_order(client, method):
    values = np.minimum(squareform(TIED), 3)
    data = tl.Distances(da.from_array(values, 300).persist())
    assert_same(
        tl.linkage(data, method, ties="scipy", client=client), tl.linkage(tl.Distances(values), method, ties="scipy")
    )


def test_a_matrix_whose_contraction_does_not_fit_and_no_client(monkeypatch):
    monkeypatch.setattr(complete, "DENSE_CLUSTERS", 50)
    monkeypatch.setattr(contract.Contracted, "stored_bytes", np.inf)
    monkeypatch.setattr(contract.Contracted, "bands", lambda self, room: [slice(0, 20), slice(20, self.n)])
    values = squareform(TIED) + np.triu(RANDOM.integers(3, size=(900, 900)), 1)
    trees = (
        tl.linkage(tl.Distances(form, symmetrize="mean"), "complete") for form in (da.from_array(values, 450), values)
    )
    assert_same(*trees)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("value", [np.nan, 999])
def test_a_bad_value_on_a_worker_gives_the_local_error(client, method, value):
    values, messages = squareform(TIED), []
    values[701, 123] = value
    for form, workers in (values, None), (da.from_array(values, 300), client):
        with pytest.raises(tl.InputError, match=f"'{NAMES[123]}' and '{NAMES[701]}'") as caught:
            tl.linkage(tl.Distances(form, NAMES[:900]), method, client=workers)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]
    assert_nothing_is_left(client)


def test_ctrl_c_leaves_no_tasks(client, in_foreground):
    def interrupt(label, done, total):
        if label.startswith("Scanning"):
            signal.raise_signal(signal.SIGINT)

    gc.collect()
    with pytest.raises(KeyboardInterrupt) as caught:
        tl.linkage(POINTS, "single", client=client, progress=interrupt)
    assert_nothing_is_left(client)
    assert caught.tb, "a notebook keeps the traceback too"


@pytest.mark.parametrize("victims", [1, 2])
def test_killed_workers(client, victims):
    client.wait_for_workers(2, timeout=60)
    processes = list(client.run(os.getpid).values())[:victims]

    def kill(label, done, total):
        while processes and label.startswith("Scanning"):
            os.kill(processes.pop(), signal.SIGKILL)

    X = np.vstack([POINTS, POINTS + 0.5, POINTS - 0.5])
    assert_same(tl.linkage(X, "single", client=client, progress=kill), tl.linkage(X, "single"))
    assert not processes


def test_a_tree_stays_on_one_machine_and_says_so(client, caplog):
    X, before = RANDOM.random((5000, 2)), tasks_run(client)
    assert_same(tl.linkage(X, "single", client=client), tl.linkage(X, "single"))
    assert "a k-d tree on one machine is quicker" in caplog.text
    assert tasks_run(client) == before


def test_the_command(client, tmp_path, capsys):
    np.save(tmp_path / "points.npy", POINTS)
    tables, before = [], tasks_run(client)
    for flags in [], ["--scheduler", client.scheduler.address]:
        main(["cluster", str(tmp_path / "points.npy"), "--method", "single", "-k", "9", *flags])
        tables.append(capsys.readouterr().out)
    assert tables[0] == tables[1]
    assert tasks_run(client) > before


def test_started_workers_listen_on_loopback_only():
    with Spreading(workers=1).client() as started:
        processes = [psutil.Process(), *map(psutil.Process, started.run(os.getpid).values())]
        listening = [one for process in processes for one in process.net_connections() if one.status == "LISTEN"]
    assert {one.laddr.ip for one in listening} == {"127.0.0.1"}


def test_nothing_imports_dask_without_a_client():
    script = (
        "import sys, numpy, threshlink.cli.cluster, threshlink as tl;"
        "tl.linkage(numpy.arange(1000 * 999 / 2), 'single');"
        "assert not {'dask', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
