"""Seeded users edit a pipeline, and work on its tables, between its updates.

After each step the update either refuses before it writes to a table, or leaves the tables equal to
the model's, and `plan` has said which. HEADRACE_SEEDS=FIRST:END runs other seeds; `-s` shows how
many steps were refused.
"""

import copy
import os
import random
from collections import Counter

import pytest
from actions import DEEDS, EDITS
from world import World

STEPS = 3
SEEDS = range(*map(int, os.environ.get("HEADRACE_SEEDS", "0:80").split(":")))
SEEDS_FOR_EACH_TOPIC = 20


def act(world, actions):
    """The name of an action that applies, and whether the update must go on after it."""
    while True:
        action = world.rng.choice(actions)
        if (must_go_on := action(world)) is not None:
            world.story.append(f"-- {action.__name__}")
            return action.__name__, must_go_on


def step(world):
    """Returns what was done, and whether the update was refused."""
    rng, done = world.rng, []
    does, edits = rng.choice([(True, False), (False, True), (False, True), (True, True)])
    if does:
        done.append(act(world, DEEDS))
    unedited = copy.deepcopy(world.tables)
    if edits:
        done.append(act(world, EDITS))
    for source in world.used_sources():
        if rng.random() < 0.7:
            world.feed(source)
    world.flush()
    world.define()
    refused = world.refusals()
    assert not refused or not all(must_go_on for _, must_go_on in done), f"{refused} refused"
    is_untouched = world.run(refused)
    if refused and is_untouched and not does and rng.random() < 0.5:
        world.tables = unedited
        world.define()
        world.run()
    elif refused:
        readers = world.refusals(refused) if "copy" in world.tables else []
        world.run(refreshed=refused + readers)
    return [name for name, _ in done], bool(refused)


@pytest.fixture(scope="module")
def tally():
    counts = Counter()
    yield counts
    for name in sorted({name for name, _ in counts}):
        print(f"\n{name}: {counts[name, False]} went on, {counts[name, True]} refused", end="")


@pytest.mark.parametrize("seed", SEEDS)
def test_an_update_is_right_or_refused(tmp_path, request, tally, seed):
    kafka = request.getfixturevalue("kafka") if seed % SEEDS_FOR_EACH_TOPIC == 0 else None
    world = World(tmp_path, random.Random(seed), kafka)
    try:
        for source in world.used_sources():
            world.feed(source)
        world.flush()
        world.define()
        world.run()
        for _ in range(STEPS):
            names, is_refused = step(world)
            tally.update((name, is_refused) for name in [*names, "all steps"])
    except AssertionError as error:
        error.add_note("\n".join(world.story))
        raise
