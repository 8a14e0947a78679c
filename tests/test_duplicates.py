import numpy as np
import pytest

from threshlink.engine.duplicates import merge_duplicates
from threshlink.engine.runtime import Runtime


@pytest.mark.parametrize("dtype", ["f8", "f4", "u2", "i8", "?"])
@pytest.mark.parametrize("width", [1, 3, 40])
def test_each_copy_merges_with_the_lowest_ranked_of_its_group(dtype, width):
    random = np.random.default_rng(width)
    distinct = random.integers(-2, 3, (200, width)).astype(float)
    rows = distinct[random.integers(200, size=500)]
    rows[(rows == 0) & (random.random(rows.shape) < 0.5)] = -0.0
    rows = (rows if dtype[0] == "f" else rows.astype(int)).astype(dtype)
    rank = random.permutation(500).astype(np.int32)
    leader = np.where((rows[:, None] == rows).all(axis=2), rank, 500).argmin(axis=1)
    merges, objects = merge_duplicates(rows, rank, Runtime())
    assert objects.tolist() == sorted(set(leader))
    assert sorted([*merges.b, *objects]) == list(range(500))
    assert merges.a.tolist() == leader[merges.b].tolist()
    assert not merges.level.any()


def test_distinct_rows_all_remain_though_hashes_collide():
    rows = np.random.default_rng(0).random((300_000, 2))
    merges, objects = merge_duplicates(rows, np.arange(len(rows), dtype=np.int32), Runtime())
    assert (len(merges.a), len(objects)) == (0, len(rows))
