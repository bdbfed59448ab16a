import re
from graphlib import TopologicalSorter

from harness import ROOT

LAYERS = re.search(r"set\(LAYERS ([^)]*)\)", (ROOT / "CMakeLists.txt").read_text())[1].split()


def includes():
    for path in (ROOT / "src").rglob("*"):
        if path.suffix in (".h", ".cc"):
            for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE):
                yield path.relative_to(ROOT / "src"), header


def test_every_folder_is_a_layer():
    assert sorted(LAYERS) == sorted(path.name for path in (ROOT / "src").iterdir() if path.is_dir())


def test_layers_include_only_lower_ones():
    upward = [
        f"{path} includes {header}"
        for path, header in includes()
        if header.split("/")[0] in LAYERS[LAYERS.index(path.parts[0]) + 1 :]
    ]
    assert upward == []


def test_the_subfolders_of_a_layer_have_no_cycle():
    needs = TopologicalSorter()
    for path, header in includes():
        ours, theirs = path.parts[:-1][:2], tuple(header.split("/")[:-1][:2])
        if len(ours) == len(theirs) == 2 and ours != theirs:
            needs.add(ours, theirs)
    order = list(needs.static_order())
    assert order.index(("pipeline", "graph")) < order.index(("pipeline", "update"))


def test_only_the_kernel_sees_duckdb():
    users = {
        path.parts[0] for path, header in includes() if re.match("duckdb|kernel/duck/", header)
    }
    assert users == {"kernel"}
