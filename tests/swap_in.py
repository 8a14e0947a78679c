"""A pytest plugin that puts threshlink in the place of SciPy and scikit-learn, inside their own test suites."""

import json
import os
from collections import Counter
from functools import wraps
from pathlib import Path

import sklearn.cluster

from threshlink import hierarchy
from threshlink.hierarchy import matching
from threshlink.sklearn import AgglomerativeClustering

calls = Counter()


def counted(function, name):
    @wraps(function)
    def run(*arguments, **options):
        calls[name] += 1
        return function(*arguments, **options)

    return run


def pytest_configure():
    matching.worth_an_engine = lambda *job: True  # the suites' inputs are so small that all would go back to SciPy
    matching.linkage = counted(matching.linkage, "engine")
    AgglomerativeClustering.fit = counted(AgglomerativeClustering.fit, "fit")
    sklearn.cluster.AgglomerativeClustering = AgglomerativeClustering


def pytest_collection_modifyitems(items):
    """SciPy's decorators know only SciPy's functions, so these are swapped once the tests have been collected."""
    for module in {item.module for item in items}:
        for name in set(hierarchy.__all__) & set(vars(module)):
            if (ours := getattr(hierarchy, name)) is not getattr(module, name):
                setattr(module, name, counted(ours, name))


def pytest_sessionfinish():
    Path(os.environ["SWAPPED_CALLS"]).write_text(json.dumps(calls))
