"""Hard conditions: each gives the right result or a clear error, never a crash, a hang or a damaged file."""

import errno
import gc
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import threshlink as tl
from threshlink.atomic import atomic_write

PACKAGE = Path(tl.__file__).parent


def start(code, folder, **variables):
    """Another Python, in a folder. Variables that are None are taken out of its environment."""
    environment = {name: str(value) for name, value in (os.environ | variables).items() if value is not None}
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.Popen(
        command, cwd=folder, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def finish(process):
    try:
        out, err = process.communicate(timeout=200)
    finally:
        process.kill()
    assert process.returncode == 0, err
    return out.strip(), err


@pytest.mark.parametrize("method", ["single", "complete"])
def test_pair_indices_past_2_to_the_31(method):
    """Memory that is never written costs nothing and reads as zero, which as a similarity is far."""
    n = 66_000
    values = np.zeros(n * (n - 1) // 2, np.uint8)
    assert len(values) > 2**31
    values[[0, -3, -2, -1]] = 6, 7, 8, 9
    tree = tl.linkage(tl.Distances(values, similarity=True), method, max_height=1)
    assert tree.heights.tolist() == [9, 8 if method == "single" else 7, 6]
    assert tree.cut(height=1)[[0, 1, 2, -3, -2, -1]].tolist() == [0, 0, 1, n - 4, n - 4, n - 4]


# Threads and processes


def some_inputs(n):
    """One for each engine."""
    random = np.random.default_rng(0)
    plane, embeddings = random.random((n, 2)), random.standard_normal((n, 70))
    return {
        "matrix": tl.Distances(pdist(plane)),
        "plane": tl.Points(plane),
        "embeddings": tl.Points(embeddings),
        "graph": tl.threshold_graph(plane, 0.05),
    }


def some_jobs():
    return [(data, method) for data in some_inputs(2000).values() for method in ("single", "complete")]


def test_eight_threads_at_once():
    from threadpoolctl import threadpool_info

    jobs = some_jobs()
    expected, blas = [tl.linkage(*job) for job in jobs], threadpool_info()
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_array_equal(list(pool.map(tl.linkage, *zip(*jobs * 3, strict=True))), expected * 3)
    assert threadpool_info() == blas


@pytest.mark.parametrize(
    "in_parallel",
    [
        "multiprocessing.get_context('fork').Pool(2).starmap(tl.linkage, jobs)",
        "multiprocessing.get_context('spawn').Pool(2).starmap(tl.linkage, jobs)",
        "joblib.Parallel(2)(joblib.delayed(tl.linkage)(*job) for job in jobs)",
    ],
    ids=["fork", "spawn", "joblib"],
)
def test_other_processes_after_a_run_in_the_parent(in_parallel):
    code = f"""
        import multiprocessing, joblib, numpy as np, threshlink as tl
        from test_faults import some_jobs
        jobs = some_jobs()
        print(np.array_equal([tl.linkage(*job) for job in jobs], {in_parallel}))
    """
    assert finish(start(code, Path(__file__).parent, **here()))[0] == "True"


def here(package=PACKAGE):
    return {"PYTHONPATH": package.parent}


# The kernel cache

CALL = "from threshlink.engine.caller import twice; print(twice(1), twice(0.5))"


@pytest.fixture
def install(tmp_path):
    """A copy of the package with an empty cache, and two small kernels of which one calls the other."""
    package = shutil.copytree(PACKAGE, tmp_path / "threshlink", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "engine/callee.py").write_text("from .jit import kernel\n@kernel\ndef once(x): return x + 1")
    (package / "engine/caller.py").write_text("from .callee import *\n@kernel\ndef twice(x): return 2 * once(x)")
    return lambda code=CALL, **variables: start(code, tmp_path, **{"NUMBA_CACHE_DIR": None} | here(package) | variables)


def test_processes_share_an_empty_cache_which_then_spares_the_next(install):
    results = list(map(finish, [install() for _ in range(4)]))
    assert {out for out, _ in results} == {"4 3.0"}
    assert any("compiling" in err for _, err in results)
    assert finish(install()) == ("4 3.0", "")


def test_a_stale_or_damaged_cache_is_not_used(install, tmp_path):
    finish(install())
    cached = list(tmp_path.rglob("*.nbc"))
    callee = tmp_path / "threshlink/engine/callee.py"
    callee.write_text(callee.read_text().replace("x + 1", "x + 10"))
    assert finish(install())[0] == "22 21.0"
    assert cached
    assert not any(file.exists() for file in cached)
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:999])
    assert finish(install())[0] == "22 21.0"
    assert "compiling" in finish(install(f"import numba; numba.__version__ += '.post1'; {CALL}"))[1]


def test_with_no_folder_to_write_to(install, tmp_path):
    """A file in the place of each folder stops the superuser too, as permissions would not."""
    (blocked := tmp_path / "threshlink/engine/__pycache__").touch()
    assert finish(install(HOME=blocked, XDG_CACHE_HOME=None))[0] == "4 3.0"
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_small_job_loads_no_kernels(install):
    code = "import sys, threshlink as tl; tl.linkage(range(4950), 'complete').cut(k=3); print('numba' in sys.modules)"
    assert finish(install(code)) == ("False", "")


# Ctrl-C and progress


@pytest.mark.parametrize("method", ["single", "complete"])
@pytest.mark.parametrize("kind", ["matrix", "plane", "embeddings", "graph"])
def test_ctrl_c_ends_a_run_and_its_threads(kind, method, in_foreground):
    data, reports = some_inputs(3000)[kind], []
    expected, before = tl.linkage(data, method, threads=2), set(threading.enumerate())

    def press(*report):
        reports.append(report)
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        tl.linkage(data, method, threads=2, progress=press)
    assert len(reports) == 1
    np.testing.assert_array_equal(tl.linkage(data, method), expected)
    gc.collect()
    for thread in set(threading.enumerate()) - before:
        thread.join(20)
        assert not thread.is_alive()


@pytest.mark.parametrize(
    ("on_terminal", "progress", "shown"), [(1, None, 1), (1, False, 0), (0, None, 0), (0, True, 1)]
)
def test_a_long_run_shows_a_bar_on_a_terminal(on_terminal, progress, shown, monkeypatch, capsys):
    monkeypatch.setattr("threshlink.engine.runtime._QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    tl.linkage(np.random.default_rng(0).random((3000, 70)), "complete", progress=progress)
    assert ("%|" in capsys.readouterr().err) == shown


# Output


def test_a_full_disk_leaves_the_old_tree(tmp_path):
    (tmp_path / "tree.npz").write_text("old")
    code = """
        import resource, threshlink as tl
        tree = tl.linkage(range(4950), "single")
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
        try:
            tree.save("tree.npz")
        except OSError as error:
            print(error.errno, error.filename)
    """
    assert finish(start(code, tmp_path, **here()))[0] == f"{errno.EFBIG} tree.npz"
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_kill_in_mid_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    code = """
        import os
        from threshlink.atomic import atomic_write
        with atomic_write("out") as file:
            file.write(bytes(100_000))
            os.kill(os.getpid(), 9)
    """
    with start(code, tmp_path, **here()) as process:
        assert process.wait() == -9
    assert (tmp_path / "out").read_text() == "old"


def test_writing_keeps_a_link_and_the_permissions(tmp_path):
    (target := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_steps_end_quietly_at_a_closed_pipe(tmp_path):
    np.save(tmp_path / "values.npy", np.arange(4950.0))
    code = "from threshlink.cli import main; main(['steps', 'values.npy', '--method', 'complete'])"
    with start(code, tmp_path, **here()) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read().count("\n") == 1  # how the file was read
        assert process.wait() == 141
