"""Imports run one way. Those inside functions count too, since they make the same cycles."""

import ast

import pytest

from support import ROOT

# Each may import only those before it.
WORKSTATION = ["corpus", "statistics", "training", "evaluation", "methods", "exporting", "study", "commands"]


def imports(folder):
    """Each file under the folder, with each dotted name that it imports."""
    for path in sorted((ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path, f"{prefix}{alias.name}.") for alias in node.names)


def forbidden(folder, *packages):
    found = list(imports(folder))
    assert found
    prefixes = tuple(f"{package}." for package in packages)
    return [(path.name, name) for path, name in found if name.startswith(prefixes)]


def test_the_runtime_needs_nothing_of_the_workstation():
    assert not forbidden("edgevoice", "edgevoice_export")


def test_the_core_needs_nothing_of_the_runtime():
    below = "edgevoice.core.", "edgevoice.arrays.", "edgevoice.errors."
    assert not [found for found in forbidden("edgevoice/core", "edgevoice") if not found[1].startswith(below)]


@pytest.mark.parametrize("layer", WORKSTATION[:-1])
def test_a_layer_imports_neither_a_later_one_nor_the_command_line(layer):
    later = [f"edgevoice_export.{name}" for name in WORKSTATION[WORKSTATION.index(layer) + 1 :]]
    assert not forbidden(f"export/edgevoice_export/{layer}", *later, "edgevoice.cli", "argparse")


def test_nothing_outside_a_methods_folder_names_it():
    """So a new method is its folder and one line of the registry."""
    workstation = ROOT / "export" / "edgevoice_export"
    folders = [
        f"edgevoice_export.methods.{path.parent.name}" for path in workstation.glob("methods/*/trainer.py")
    ]
    assert len(folders) >= 3
    for layer in set(WORKSTATION) - {"methods", "commands"}:
        assert not forbidden(workstation / layer, *folders)
