"""SciPy's and scikit-learn's own tests, run from the installed packages with ours swapped in."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from scipy.cluster import hierarchy

#: The tests that are left out, by name, each with its reason. None is, at present.
LEFT_OUT = {}

#: SciPy 1.18 made the module a package, with its tests inside.
SCIPY = "scipy.cluster.hierarchy" if hasattr(hierarchy, "__path__") else "scipy.cluster"
SUITES = {
    f"{SCIPY}.tests.test_hierarchy": "linkage single cut_tree dendrogram fclusterdata set_link_color_palette",
    "sklearn.cluster.tests.test_hierarchical": "fit",
}


@pytest.mark.parametrize("suite", SUITES)
def test_the_suite_passes_and_calls_ours(suite, tmp_path):
    record = tmp_path / "calls.json"
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    environment |= {"SWAPPED_CALLS": str(record), "MPLBACKEND": "agg"}
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parent), *filter(None, sys.path)])
    chosen = " and ".join(f"not {name}" for name in LEFT_OUT)
    command = [sys.executable, "-m", "pytest", "-qrs", "-p", "swap_in", "-p", "no:cacheprovider", "-k", chosen]
    run = subprocess.run([*command, "--pyargs", suite], cwd=tmp_path, env=environment, capture_output=True, text=True)
    print(run.stdout[-6000:], run.stderr[-2000:])
    assert run.returncode == 0
    assert set(json.loads(record.read_text())) >= {"engine", *SUITES[suite].split()}
