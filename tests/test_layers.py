"""Imports point one way."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
LAYERS = [
    {"__version__", "_errors", "_progress", "_wording"},
    {"_forking", "_saved"},
    {"_engines", "_kernels"},
    {"_table"},
    {"_files"},
    {"_sources"},
    {"_methods"},
    {"_selection"},
    {"_model"},
    {"_describe", "_evaluation"},
    {"_handover", "_report"},
    {"_command", "_estimators"},
    {"__main__", "plots"},
]
PATHS = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (SOURCE / "chainmodes").rglob("*.py")
}


def imports_of(module):
    """Every module that is imported anywhere in a file, inside functions too."""
    package = module if PATHS[module].stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(PATHS[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                name = f"{origin}.{alias.name}"
                yield name if name in PATHS or origin == "chainmodes" else origin


IMPORTS = {module: set(imports_of(module)) for module in PATHS if module != "chainmodes"}


def test_no_import_forms_a_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= set(IMPORTS)


def test_a_layer_imports_only_those_below_it():
    level = {name: i for i, names in enumerate(LAYERS) for name in names}
    for module, imported in IMPORTS.items():
        own = module.split(".")[1]
        others = {name.split(".")[1] for name in imported if name.startswith("chainmodes.")} - {own}
        assert all(level[other] < level[own] for other in others), module


def test_only_the_estimators_import_scikit_learn():
    users = {module for module, imported in IMPORTS.items() if any(n.startswith("sklearn") for n in imported)}
    assert {module.split(".")[1] for module in users} == {"_estimators"}
