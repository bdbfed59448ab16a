"""A stream reads no file again, and misses none, when the folders around it move."""

import shutil


def stream(project, path):
    project.define(
        f"CREATE STREAMING TABLE t AS SELECT n FROM STREAM read_files('{path}', format => 'json')"
    )


def update(project, *arguments):
    project.run(*arguments)
    return project.column("SELECT n FROM t ORDER BY n")


def test_a_warehouse_moves_with_its_volumes(project):
    stream(project, "/Volumes/main/raw/in")
    project.land("../warehouse/volumes/main/raw/in/1.json", [{"n": 1}])
    assert update(project) == [1]
    project.warehouse = project.warehouse.rename(project.warehouse.with_name("moved"))
    project.land("../moved/volumes/main/raw/in/2.json", [{"n": 2}])
    assert update(project) == [1, 2]


def test_a_mount_may_lead_to_a_copy_or_to_other_files_of_the_same_names(project):
    stream(project, "/Volumes/main/raw")
    project.land("a/1.json", [{"n": 1}])
    assert update(project, "--mount", "/Volumes/main/raw=a") == [1]
    shutil.copytree(project.folder / "a", project.folder / "b", copy_function=shutil.copy)
    project.land("b/2.json", [{"n": 2}])
    assert update(project, "--mount", "/Volumes/main/raw=b") == [1, 2]
    project.land("c/1.json", [{"n": 3}])
    assert update(project, "--mount", "/Volumes/main/raw=c") == [1, 2, 3]
