"""The order of changes."""

import itertools
import random

from opsx_routing.queue import Cycle, Queued, arrange


def change(name, after="", touches=""):
    return Queued(name, list(after), set(touches))


def test_independent_changes_are_groups_of_their_own_by_name():
    assert arrange([change("b"), change("a")]).groups == (("a",), ("b",))
    assert arrange([]).order == []


def test_a_dependency_comes_first_and_one_from_outside_stays_a_need():
    queue = arrange([change("a", "cx"), change("b", "x"), change("c")])

    assert queue.groups == (("b",), ("c", "a"))
    assert queue.needs == {"a": ("c", "x"), "b": ("x",), "c": ()}


def test_of_two_that_overlap_the_later_by_name_follows():
    queue = arrange(change(name, touches="1") for name in "cab")

    assert queue.needs == {"a": (), "b": ("a",), "c": ("b",)}


def test_a_declaration_reverses_an_overlap_even_through_another_change():
    queue = arrange(
        [change("a", "m", "12"), change("b", "", "2"), change("m", "z"), change("z", "", "1")]
    )

    assert queue.groups == (("z", "m", "a", "b"),)


def test_an_overlap_holds_when_the_earlier_change_waits_for_a_third():
    queue = arrange([change("a", "z"), change("b", "", "1"), change("z", "", "1")])

    assert queue.order == ["b", "z", "a"]


def test_a_cycle_is_named_in_the_direction_of_its_dependencies():
    found = arrange([change("a", "b"), change("b", "c"), change("c", "a"), change("d", "a")])

    assert found == Cycle(("a", "b", "c", "a"))
    assert arrange([change("a", "a")]) == Cycle(("a", "a"))


def test_a_long_chain_needs_no_recursion_and_one_edge_for_each_change():
    names = [f"{number:05}" for number in range(5000)]
    changes = [Queued(name, names[n + 1 : n + 2], {"same"}) for n, name in enumerate(names)]

    queue = arrange(changes)

    assert queue.order == names[::-1]
    assert sum(map(len, queue.needs.values())) == len(names) - 1


def test_any_queue_honours_its_declarations_and_orders_every_overlap():
    draw = random.Random(1)
    for _ in range(300):
        names = draw.sample("abcdefg", 7)
        changes = [
            change(
                name, [it for it in names[:n] if draw.random() < 0.15], draw.sample("0123456789", 1)
            )
            for n, name in enumerate(names)
        ]
        queue, before = arrange(changes), {}
        for name in queue.order:
            before[name] = set(queue.needs[name]).union(*(before[it] for it in queue.needs[name]))

        assert sorted(queue.order) == sorted(names)
        assert all(before[it.name] >= set(it.depends_on) for it in changes)
        assert all(before[name] <= set(group) for group in queue.groups for name in group)
        for one, other in itertools.combinations(changes, 2):
            if one.requirements & other.requirements:
                assert one.name in before[other.name] or other.name in before[one.name]
