"""A stand-in for `scipy.cluster.hierarchy`: change the import, and get the same answers sooner.

What is not written here is SciPy's own. docs/drop-in.md lists what differs.

Examples
--------
>>> from threshlink import hierarchy
>>> Z = hierarchy.linkage([[0], [1], [5], [7]], "complete")
>>> hierarchy.fcluster(Z, 2, "maxclust").tolist()
[1, 1, 2, 2]
"""

from scipy.cluster import hierarchy as _scipy
from scipy.cluster.hierarchy import *  # noqa: F403
from scipy.cluster.hierarchy import ClusterWarning

from .cutting import cut_tree
from .layout import dendrogram, set_link_color_palette
from .linking import average, centroid, complete, fclusterdata, linkage, median, single, ward, weighted

__all__ = [
    "ClusterWarning",
    "average",
    "centroid",
    "complete",
    "cut_tree",
    "dendrogram",
    "fclusterdata",
    "linkage",
    "median",
    "set_link_color_palette",
    "single",
    "ward",
    "weighted",
]
__all__ += [name for name in _scipy.__all__ if name not in __all__]
