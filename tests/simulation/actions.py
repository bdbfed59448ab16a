"""What users do between runs. Each returns None if it does not apply, else whether it must go on."""

from model import TABLES, Changes, Distinct, Join, Row, Totals, Union, Version
from world import stored, values


def pick(world, *kinds):
    tables = [table for table in world.tables.values() if not kinds or isinstance(table, kinds)]
    return world.rng.choice(tables) if tables else None


def edit_query(world):
    table = pick(world, Union, Changes, Totals)
    if not table:
        return None
    world.rng.choice(table.reads).factor += 1
    return True


def respell(world):
    read = world.rng.choice(world.tables["first"].reads)
    read.spelling += world.rng.randint(1, 5)
    return True


def reorder(world):
    reads = world.tables["first"].reads
    reads[:] = reads[1:] + reads[:1]
    return True if len(reads) > 1 else None


def add_branch(world):
    table = world.tables["first"]
    taken = [read.identity for read in table.reads]
    free = [read for read in world.all_reads() if read.identity not in taken]
    if type(table) not in (Union, Distinct) or not free:
        return None
    table.reads.insert(world.rng.randint(0, len(taken)), world.rng.choice(free))
    return False


def remove_branch(world):
    table = world.tables["first"]
    if type(table) not in (Union, Distinct) or len(table.reads) < 2:
        return None
    table.reads.pop(world.rng.randrange(len(table.reads)))
    return type(table) is Union


def rename_flow(world):
    pick(world, Union, Distinct, Join, Changes).flow = f"f{world.next_number()}"
    return False


def rename_table(world):
    table = pick(world)
    table.name = f"t{world.next_number()}"
    return table is not world.tables["first"] or "copy" not in world.tables


def change_partitioning(world):
    table = pick(world)
    table.is_partitioned = not table.is_partitioned
    return type(table) is Totals


def change_keys(world):
    table = pick(world, Changes)
    if not table:
        return None
    if world.rng.random() < 0.5:
        table.key = "id" if table.key == "k" else "k"
    else:
        table.sequence = "id * 2" if table.sequence == "id" else "id"
    return False


def change_rows(world, name, rows):
    """A DELETE or an UPDATE, of the table and of its `rows` in the model."""
    k = world.rng.randrange(4)
    if world.rng.random() < 0.5:
        world.statements.append(f"DELETE FROM {name} WHERE k = {k}")
        rows[:] = [row for row in rows if row.k != k]
    else:
        world.statements.append(f"UPDATE {name} SET v = 9 WHERE k = {k}")
        rows[:] = [row._replace(v=9) if row.k == k else row for row in rows]


def written_table(world):
    """A streaming table, if it has been made."""
    table = pick(world, Union, Distinct, Join, Changes)
    return table if table.name in world.pasts else None


def has_no_reader(world, table):
    return table is not world.tables["first"] or "copy" not in world.tables


def change_source(world):
    name = world.rng.choice(TABLES)
    change_rows(world, name, world.sources[name])
    return False


def replace_source(world):
    name = world.rng.choice(TABLES)
    partitions = world.rng.choice(["", "PARTITIONED BY (k)"])
    rows = f"SELECT * FROM {name}"
    if world.rng.random() < 0.5:
        world.statements.append(f"CREATE OR REPLACE TABLE {name} {partitions} AS {rows}")
    else:
        world.statements += [
            f"CREATE OR REPLACE TABLE spare AS {rows}",
            f"DROP TABLE {name}",
            f"CREATE TABLE {name} {partitions} AS SELECT * FROM spare",
        ]
    return False


def change_target(world):
    table = written_table(world)
    if not table:
        return None
    for _ in range(world.rng.randint(1, 3)):
        change_rows(world, table.name, world.states[table.name].rows)
    return has_no_reader(world, table)


def insert_into_target(world):
    table = written_table(world)
    if not table:
        return None
    rows, number = world.states[table.name].rows, world.next_number()
    row = Row(number, world.rng.randrange(4), 7)
    if type(table) is Changes:
        rows[:] = [other for other in rows if other.k != row.k]
        world.statements.append(f"DELETE FROM {table.name} WHERE k = {row.k}")
        row = (
            Version(*row, number * (1 if table.sequence == "id" else 2), None)
            if table.has_history
            else row
        )
    rows.append(row)
    merge = f"MERGE INTO {table.name} USING (VALUES {values([row])}) s ON false WHEN NOT MATCHED"
    columns = ["id", "k", "v", "__START_AT", "__END_AT"][: len(row)]
    inserts = [
        f"INSERT INTO {table.name} VALUES {values([row])}",
        f"{merge} THEN INSERT ({', '.join(columns)}) VALUES {values([row])}",
    ]
    world.statements.append(world.rng.choice(inserts))
    return True


def restore_target(world):
    table = written_table(world)
    if not table or not world.pasts[table.name]:
        return None
    version, rows = world.rng.choice(world.pasts[table.name])
    world.statements.append(f"RESTORE TABLE {table.name} TO VERSION AS OF {version}")
    world.states[table.name].rows[:] = rows
    return has_no_reader(world, table)


def restore_source(world):
    """Undoes an insert that no update has seen."""
    name = world.rng.choice(TABLES)
    world.flush()
    version, _ = stored(world.project.table_path(name))
    world.statements += [
        f"INSERT INTO {name} VALUES (-1, 0, 1), (-2, 1, 1)",
        f"RESTORE TABLE {name} TO VERSION AS OF {version}",
    ]
    return False


def vacuum(world):
    name = world.rng.choice(
        [*TABLES, *(t.name for t in world.tables.values() if t.name in world.pasts)]
    )
    world.statements += [
        "SET spark.databricks.delta.retentionDurationCheck.enabled = false",
        f"OPTIMIZE {name}",
        f"VACUUM {name} RETAIN 0 HOURS",
    ]
    world.pasts.get(name, []).clear()
    # A stream fails if it has yet to read a file that has gone.
    return len(world.statements) == 3


def make_topic_again(world):
    if "topic" not in world.used_sources():
        return None
    world.kafka.delete(world.topic)
    world.kafka.create(world.topic)
    world.sources["topic"].clear()
    world.feed("topic")
    return False


def move(world):
    """The project, under its name or another, or else the warehouse."""
    project = world.project
    parent = world.root / f"moved{world.next_number()}"
    parent.mkdir()
    if world.rng.random() < 0.6:
        name = world.rng.choice([project.folder.name, f"project{world.count}"])
        project.folder = project.folder.rename(parent / name)
    else:
        project.warehouse = project.warehouse.rename(parent / "warehouse")
    return True


# A step has at most one of each list. Two edits at once can leave the very code that one would.
EDITS = [
    *[edit_query, respell, reorder, add_branch, remove_branch],
    *[rename_flow, rename_table, change_partitioning, change_keys],
]
DEEDS = [
    *[change_source, replace_source, restore_source, make_topic_again],
    *[change_target, insert_into_target, restore_target, vacuum, move],
]
