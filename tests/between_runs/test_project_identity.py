"""Which pipeline a folder is, and where its tables lie."""

import shutil

import pytest

BRONZE = "CREATE STREAMING TABLE {} AS SELECT n FROM STREAM read_files('in', format => 'json')"


def team(project, folder, table):
    project.write(f"{folder}/p.sql", BRONZE.format(table))
    project.land(f"{folder}/in/1.json", [{"n": 1}])
    return folder


def test_two_folders_of_one_name_are_two_pipelines(project):
    project.run(team(project, "north/etl", "tally"))
    assert "the pipeline 'etl' keeps" in project.fails("run", team(project, "south/etl", "tally"))
    team(project, "south/etl", "other")
    assert "Update of etl-2 " in project.run(
        "south/etl", "--conf=pipelines.dropInactiveTables=true"
    )
    assert "Update of etl " in project.run("north/etl")
    assert project.sql("FROM tally UNION ALL FROM other") == [(1,), (1,)]


def test_both_are_known_again_after_they_move(project):
    for name in "north", "south":
        project.run(team(project, f"old/{name}/etl", name))
    (project.folder / "old").rename(project.folder / "new")
    assert "Update of etl-2 " in project.run("new/south/etl")
    assert "Update of etl " in project.run("new/north/etl")


@pytest.mark.parametrize("place", ["elsewhere/etl", "renamed"])
def test_a_project_that_moves_goes_on(project, place):
    project.run(team(project, "etl", "t"))
    shutil.move(project.folder / "etl", project.write(f"{place}.keep", "").with_suffix(""))
    project.land(f"{place}/in/2.json", [{"n": 2}])
    project.write(f"{place}/more.sql", "CREATE MATERIALIZED VIEW v AS FROM t")
    project.run(place)
    assert project.column("SELECT n FROM t ORDER BY n") == [1, 2]


def test_a_copy_of_a_project_with_its_warehouse_goes_on(project, tmp_path_factory):
    project.run(team(project, "etl", "t"))
    copy = shutil.copytree(project.folder.parent, tmp_path_factory.mktemp("copy") / "root")
    project.folder, project.warehouse = copy / "project", copy / "warehouse"
    assert "Update of etl " in project.run("etl")
    assert project.column("SELECT n FROM t") == [1]


def test_a_file_cannot_decide_whether_inactive_tables_are_dropped(project):
    project.define("CREATE MATERIALIZED VIEW old AS SELECT 1 AS n")
    project.run()
    project.define("SET pipelines.dropInactiveTables = false; CREATE VIEW v AS SELECT 1 AS n")
    assert "for a part of a pipeline" in project.fails(
        "run", "--conf=pipelines.dropInactiveTables=true"
    )
    assert project.sql("FROM old") == [(1,)]


@pytest.mark.parametrize("key", ["ANSI_MODE", "headrace.fullRefresh.alowLoss"])
def test_a_key_that_only_looks_like_a_setting_gets_a_warning(project, key):
    assert key in project.call("sql", "SELECT 1", f"--conf={key}=false")[1]


def located(name, place):
    return f"CREATE STREAMING TABLE {name} LOCATION '{place}' AS FROM STREAM(s);"


def test_two_tables_cannot_share_a_location(project, tmp_path):
    project.sql("CREATE TABLE s AS SELECT 1 AS n")
    project.define(located("a", tmp_path / "place") + located("b", f"{tmp_path}/./place/"))
    assert "LOCATION_OVERLAP" in project.fails("run")
    project.define(located("a", tmp_path / "place"))
    project.run()
    project.write("../other/p.sql", located("b", tmp_path / "place"))
    assert "main.default.a and main.default.b both lie at" in project.fails("run", "../other")


def test_a_table_does_not_leave_its_rows_behind(project, tmp_path):
    project.sql("CREATE TABLE s AS SELECT 1 AS n")
    project.define(located("a", tmp_path / "old"))
    project.run()
    project.define(located("a", tmp_path / "new"))
    assert "CANNOT_CHANGE_LOCATION" in project.fails("run")
    (tmp_path / "old").rename(tmp_path / "new")
    project.run()
    assert project.sql("FROM a") == [(1,)]
