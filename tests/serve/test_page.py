"""The web page, in a real browser, on live pipelines."""

import json
import shutil

import pytest
from browsing import Page, start_firefox
from harness import ROOT
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from serving import STREAM

MARKUP = "<img src=x onerror=document.title=1><b>x</b>"
PANEL = "aside"


@pytest.fixture(scope="module")
def firefox():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        with start_firefox() as driver:
            yield driver


@pytest.fixture
def open_page(firefox, serve):
    yield lambda *arguments: Page(firefox, serve(*arguments))
    firefox.get("about:blank")


def test_the_example_from_its_graph_to_its_rows(project, open_page):
    shutil.copytree(ROOT / "examples/weather", project.folder / "weather")
    code = project.folder / "weather/weather.sql"
    code.write_text(
        code.read_text().replace("header => true", "header => true, maxFilesPerTrigger => 1")
    )
    page = open_page("weather")
    page.shows("weather ✓Completed")
    page.shoot("pipelines")
    page.click("weather")
    page.until(
        lambda: page.texts("a.node strong"), ["weather_raw", "weather_days", "weather_by_year"]
    )
    page.shows("weather_raw Streaming table ✓Completed 1,461 rows")
    assert len(page.all(".edge")) == 3
    page.shoot("graph")

    page.click("weather_by_year")
    page.shows("Recomputed", PANEL)
    page.shoot("overview")
    page.click("Columns")
    page.shows("wet_days BIGINT weather_days.rain_mm", PANEL)
    page.click("weather_days.day")
    page.shows("day DATE weather_raw.date weather_by_year.year", PANEL)
    page.shoot("columns")
    page.click("Rows")
    page.until(lambda: len(page.rows("Rows")), 50)
    page.shoot("rows")
    page.click("Quality")
    [(failed,)] = project.sql("SELECT count_if(sky = 'rain' AND rain_mm = 0) FROM weather_days")
    page.shows(f"rain_was_measured {1461 - failed:,} {failed}", PANEL)
    page.click("weather_raw", ".graph")
    page.click("Performance")
    page.shows("Backlog after each batch, in files", PANEL)
    page.shoot("performance")

    fetched = page.driver.execute_script(
        "return performance.getEntriesByType('resource').map((e) => e.name)"
    )
    assert {url.startswith(page.server.url) for url in fetched} == {True}
    assert "uplot" in page.server.fetch("/licenses.txt")[1]


SHOP = """
    CREATE STREAMING TABLE raw_orders COMMENT 'Orders, as the shop sends them' AS
    SELECT * FROM STREAM read_files('orders', format => 'json', schema => 'id INT, customer INT, cents INT');
    CREATE STREAMING TABLE customers AS
    SELECT * FROM STREAM read_files('customers', format => 'json', schema => 'customer INT, region STRING');
    CREATE STREAMING TABLE orders (
      CONSTRAINT has_price EXPECT (cents > 0) ON VIOLATION DROP ROW,
      CONSTRAINT known_customer EXPECT (customer < 45)
    ) TBLPROPERTIES (pipelines.quarantine = true) AS SELECT DISTINCT * FROM STREAM(raw_orders);
    CREATE MATERIALIZED VIEW sales_by_region AS
    SELECT region, sum(cents) AS cents FROM orders JOIN customers USING (customer) GROUP BY region;
    CREATE MATERIALIZED VIEW large_orders AS SELECT * FROM orders WHERE cents > 900;
"""


def test_a_live_pipeline_and_its_trends(project, open_page):
    project.write("shop/shop.sql", SHOP)
    project.land(
        "shop/customers/1.json", [{"customer": n, "region": "NESW"[n % 4]} for n in range(45)]
    )
    (project.folder / "shop/orders").mkdir()
    page = open_page("shop", "--continuous")
    page.click("shop")
    kept = dropped = 0
    for batch, bad in enumerate([4, 6, 3, 9, 14, 5]):
        rows = [
            {
                "id": batch * 200 + n,
                "customer": n % (46 + batch),
                "cents": 5 * n * (n > bad - 1) + (n >= bad),
            }
            for n in range(200)
        ]
        project.land(f"shop/orders/{batch}.json", rows)
        kept, dropped = kept + 200 - bad, dropped + bad
        page.shows(f"orders Streaming table {dropped} dropped ●Running {kept:,} rows")
    page.click("orders")
    page.click("Performance")
    page.shows("State entries 1,200", PANEL)
    page.shows("p99", PANEL)
    page.click("Quality")
    page.shows(f"has_price {kept:,} {dropped}", PANEL)
    page.until(lambda: len(page.all("aside canvas")), 1)
    page.until(lambda: sum("has_price" in row for row in page.rows("Rows")), dropped)
    page.shoot("quality")

    def ground():
        return page.all("body")[0].value_of_css_property("background-color")

    light = ground()
    page.click("Dark theme")
    page.driver.refresh()
    page.shows("has_price", PANEL)
    assert ground() != light
    page.shoot("dark")
    page.click("Stop")
    page.shows("Stopped", ".heading")


def test_updates_are_started_and_faults_shown_at_their_line(project, open_page):
    table = f"CREATE STREAMING TABLE t AS SELECT n {STREAM};\n"
    project.define(table + "CREATE MATERIALIZED VIEW v AS\nSELECT n, amount FROM t")
    project.land("in/1.json", [{"n": 1}])
    page = open_page(".")
    page.click("project")
    page.click("See where")
    page.shows("pipeline.sql, line 3, column 11", PANEL)
    assert page.texts(".source mark") == ["amount"]
    page.shoot("fault")

    project.define(table + "CREATE MATERIALIZED VIEW v AS SELECT n FROM t")
    page.click("Start")
    page.shows("Completed", ".heading")
    project.define(table + "CREATE MATERIALIZED VIEW v AS SELECT n, n + 1 AS next FROM t")
    page.click("List")
    page.click("v")
    page.click("Refresh table")
    page.until(lambda: len(page.rows("Refreshes")), 2)
    assert "Recomputed its definition" in page.rows("Refreshes")[0]
    page.click("Columns")
    page.until(lambda: ["next" in row for row in page.rows("Schema changes")], [True])
    page.shoot("list")

    (project.folder / "in/1.json").unlink()
    page.click("Full refresh…")
    page.click("Cancel")
    page.click("Full refresh…")
    page.shoot("question")
    page.click("Empty and rebuild")
    page.shows("in no longer holds 1 of the 1 file read from it", "dialog[open]")
    assert project.column("SELECT n FROM t") == [1]
    page.click("Go on anyway")
    page.shows("t Streaming table ✓Completed 0")
    page.click("Updates")
    page.until(
        lambda: ["Full refresh" in row for row in page.rows("Updates")],
        [True, True, False, False, False],
    )
    page.server.stop()
    WebDriverWait(page.driver, 240).until(lambda _: "does not answer" in page.texts("body")[0])


def test_200_datasets_can_be_read_searched_and_walked_by_keyboard(project, open_page):
    view = "CREATE MATERIALIZED VIEW {} AS SELECT n FROM {};".format
    project.define(
        "".join(
            view(f"raw_{n:02}", "VALUES (1) AS one(n)")
            + view(f"clean_{n:02}", f"raw_{n:02}")
            + view(f"joined_{n:02}", f"clean_{n:02} JOIN clean_{n // 5 * 5:02} AS other USING (n)")
            + view(f"report_{n:02}", f"joined_{n:02}")
            for n in range(50)
        )
    )
    page = open_page(".")
    page.server.pipeline().reaches("COMPLETED")
    page.click("project")
    page.until(lambda: len(page.all("a.node")), 200)
    boxes = page.driver.execute_script(
        "return [...document.querySelectorAll('a.node')].map((e) => e.getBoundingClientRect().toJSON())"
    )
    assert min(box["height"] for box in boxes) > 55
    assert not any(
        abs(a["x"] - b["x"]) < a["width"] and abs(a["y"] - b["y"]) < a["height"]
        for i, a in enumerate(boxes)
        for b in boxes[:i]
    )
    page.shoot("large")

    page.all("input[type=search]")[0].send_keys("report_07")
    page.until(
        lambda: sorted(page.texts("a.node strong")),
        ["clean_05", "clean_07", "joined_07", "raw_05", "raw_07", "report_07"],
    )
    for _ in range(6):
        if not page.focused().startswith("raw_"):
            page.press(Keys.TAB)
    first = page.focused()
    page.press(Keys.DOWN)
    page.until(lambda: {first, page.focused()}, {"raw_05", "raw_07"})
    for name in (page.focused().replace("raw", "clean"), "joined_07", "report_07"):
        page.press(Keys.RIGHT)
        page.until(page.focused, name)
    page.press(Keys.ENTER)
    page.shows("main.default.report_07", PANEL)
    page.shoot("found")
    page.press(Keys.ESCAPE)
    page.until(lambda: page.all(PANEL), [])


def run_sql(page, statement):
    page.until(lambda: page.all("textarea")[0].send_keys(Keys.CONTROL, "a"), None)
    page.press(statement)
    page.press(Keys.CONTROL, Keys.ENTER)


def test_the_sql_box(project, open_page):
    page = open_page()
    page.shows("This warehouse has no pipeline yet")
    page.click("SQL")
    run_sql(
        page,
        "CREATE TABLE t AS SELECT id, nullif(id, 0) AS n, 9007199254740993 AS big FROM range(2000); TABLE t ORDER BY id",
    )
    page.shows("The first 1,000 rows")
    assert page.rows("Rows")[:2] == ["0 NULL 9007199254740993", "1 1 9007199254740993"]
    page.shoot("sql")
    run_sql(page, "SELECT id,\n  bog FROM t")
    page.shows("did you mean `big`?")
    assert page.texts(".source mark") == ["bog"]
    run_sql(page, "SELECT sum(hash(id)) FROM range(1000000000000000)")
    page.click("Cancel")
    run_sql(page, "SELECT 6 * 7")
    page.until(lambda: page.rows("Rows"), ["42"])

    page.driver.get(f"{page.server.url}/#page=sql&statement=DROP+TABLE+t")
    page.until(lambda: page.all("textarea")[0].get_property("value"), "DROP TABLE t")
    assert page.server.sql("SELECT count(*) FROM t") == [["2000"]]


def test_the_sql_box_shows_warnings(project, open_page):
    project.write("x.csv", "a,b\n1,2\n,\n")
    page = open_page()
    page.click("SQL")
    run_sql(page, "SET spark.sql.ansi.enable = false; FROM read_files('x.csv')")
    page.shows("did you mean `spark.sql.ansi.enabled`?")
    [_, note] = page.texts("p.warning")
    assert "x.csv" in note
    assert page.rows("Rows")[0].startswith("1 2")
    page.shoot("sql-warnings")
    run_sql(page, "SELECT 6 * 7")
    page.until(lambda: (page.rows("Rows"), page.texts("p.warning")), (["42"], []))

    again = page.server.call("/api/headrace/sql", {"statement": "SET spark.sql.ansi.enable = 1"})
    [warning] = again["warnings"]
    assert "`spark.sql.ansi.enable` is unknown" in warning


def test_the_sql_box_keeps_its_session_and_a_double_click_writes_once(project, open_page):
    project.sql(
        "CREATE SCHEMA scratch; CREATE TABLE customers AS SELECT 1 AS id; "
        "CREATE TABLE scratch.customers AS SELECT 2 AS id"
    )
    page = open_page()
    page.click("SQL")
    run_sql(page, "USE scratch; SELECT 'switched'")
    page.until(lambda: page.rows("Rows"), ["switched"])
    page.driver.refresh()
    run_sql(page, "DELETE FROM customers; SELECT 'deleted'")
    page.until(lambda: page.rows("Rows"), ["deleted"])
    assert project.sql("FROM customers") == [(1,)]

    # The second click comes after the statement has ended, as it does for a quick one.
    [editor], [button] = page.all("textarea"), page.all("button.primary")
    editor.clear()
    editor.send_keys("INSERT INTO customers VALUES (3); SELECT count(*) FROM customers")
    click = "arguments[0].dispatchEvent(new MouseEvent('click', {detail: arguments[1]}))"
    for count in (1, 2):
        page.driver.execute_script(click, button, count)
        page.until(lambda: (page.rows("Rows"), button.text), (["1"], "Run"))
    editor.clear()
    editor.send_keys("INSERT INTO customers VALUES (4); SELECT count(*) FROM customers")
    ActionChains(page.driver).double_click(button).perform()
    page.until(lambda: page.rows("Rows"), ["2"])
    assert project.column("FROM scratch.customers ORDER BY id") == [3, 4]

    page.driver.execute_script("sessionStorage.setItem('headrace-sql-session', 'of a past server')")
    run_sql(page, "DELETE FROM customers")
    page.shows("nothing was run")
    assert project.sql("FROM customers") == [(1,)]


def test_names_comments_values_and_errors_stay_text(project, open_page):
    name = MARKUP.replace(" ", "/")
    project.write(
        "spark-pipeline.yml", f"name: '{MARKUP}'\nlibraries: [{{glob: {{include: pipeline.sql}}}}]"
    )
    project.define(f"""
        CREATE MATERIALIZED VIEW `{name}` (
          `{MARKUP}` STRING COMMENT '{MARKUP}', CONSTRAINT `{MARKUP}` EXPECT (true)
        ) COMMENT '{MARKUP}' TBLPROPERTIES (delta.columnMapping.mode = 'name') AS SELECT '{MARKUP}' `{MARKUP}`;
        CREATE MATERIALIZED VIEW __proto__ AS SELECT int('{MARKUP}') AS n FROM `{name}`""")
    page = open_page(".")
    page.click(MARKUP)
    page.shows(MARKUP, ".banner")
    page.click(f"`{name}`")
    for tab in ("Overview", "Columns", "Rows", "Quality", "Updates"):
        page.click(tab)
        page.shows(MARKUP, "aside .scrolls")
        assert (page.all("main :is(img, b)"), page.driver.title) == ([], "Headrace")


def test_streams_and_the_latency_of_real_time(project, open_page, kafka, topic):
    project.sql(f"CREATE CONNECTION bus TYPE KAFKA OPTIONS (bootstrap_servers '{kafka.servers}')")
    project.define(f"""
        SET spark.databricks.streaming.realTimeMode.enabled = true;
        SET pipelines.trigger = RealTime;
        SET pipelines.trigger.interval = 1 second;
        CREATE SINK relay USING kafka OPTIONS (`kafka.bootstrap.servers` '{kafka.servers}', topic '{topic}');
        CREATE FLOW ticks AS INSERT INTO relay BY NAME
        SELECT to_json(named_struct('n', value)) AS value FROM STREAM read_rate(rowsPerSecond => 5)""")
    page = open_page(".", "--continuous")
    page.click("Streams")
    page.shows("There is no Stream yet")
    schema = json.dumps({"type": "object", "properties": {"n": {"type": "integer"}}})
    stream = {
        "name": "main.default.ticks",
        "source_config": {"kafka_stream_config": {"subscription_mode": {"subscribe": topic}}},
        "connection_config": {"uc_connection_name": "bus"},
        "schema_config": {"direct_schemas": {"payload_schema": {"json_schema": schema}}},
        "ingestion_config": {
            "ingestion_destination": {"delta_table_name": "main.default.all-ticks"}
        },
    }
    page.server.call("/api/2.0/feature-engineering/streams", stream)
    page.shows(f"main.default.ticks ●Running {topic}")
    page.until(lambda: page.texts("td.numeric")[0] != "0")
    page.shoot("streams")
    page.click("main.default.all-ticks")
    page.click("Run")
    page.until(lambda: len(page.rows("Rows")) > 0)

    page.click("Pipelines")
    page.click("project")
    page.click("relay")
    page.click("Performance")
    page.shows("Latency in each batch", PANEL)
    page.shoot("latency")
    assert 'percentile="99"' in page.server.fetch("/metrics")[1]


def test_the_page_asks_for_a_token(project, open_page):
    project.define("CREATE MATERIALIZED VIEW v AS SELECT 1 n")
    project.run()
    project.sql("CREATE USER analyst; GRANT VIEW ON PIPELINE project TO analyst")
    token = project.call("token", "create", "analyst")[0].strip()
    page = open_page(".")
    for text, answer in [("wrong", "did not accept that token"), (token, "project")]:
        page.until(
            lambda text=text: page.all("input[type=password]")[0].send_keys(text, Keys.ENTER), None
        )
        page.shows(answer)
    page.click("project")
    page.click("v")
    page.click("Rows")
    page.shows("`analyst` lacks", PANEL)
    assert "Start" not in page.texts("button")
    page.click("Sign out")
    page.shows("This server needs an access token")
    page.shoot("token")
