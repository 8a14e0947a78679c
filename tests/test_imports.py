"""The shape of the package."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import threshlink as tl

PACKAGE = Path(tl.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported_on_loading(node, package):
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), package)
        yield from (module if (module := f"{origin}.{alias.name}") in MODULES else origin for alias in node.names)
    elif not isinstance(node, ast.FunctionDef):
        for child in ast.iter_child_nodes(node):
            yield from imported_on_loading(child, package)


def test_no_import_cycles():
    needs = {}
    for module, path in MODULES.items():
        package = module if path.stem == "__init__" else module.rpartition(".")[0]
        needs[module] = set(imported_on_loading(ast.parse(path.read_bytes()), package)) & set(MODULES)
    order = list(TopologicalSorter(needs).static_order())  # a cycle raises, with its modules
    assert "threshlink.engine.rows" in needs["threshlink.engine.chain"]
    assert order.index("threshlink.engine.rows") < order.index("threshlink.routes")
