import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codbench.io.threads import in_threads


@given(st.lists(st.integers()), st.integers(1, 4), st.integers(1, 5), st.booleans())
def test_it_is_map_and_takes_few_items_ahead(items, workers, ahead, in_turns):
    taken, results = [], []
    noted = (taken.append(item) or item for item in items)
    for result in in_threads(str, noted, workers, ahead, in_turns):
        results.append(result)
        assert len(taken) <= len(results) + ahead
    assert results == list(map(str, items))


def test_in_turns_no_work_is_under_way_while_the_caller_works():
    taken, done = [], []

    def items():
        for item in range(10):
            taken.append(item)
            yield item

    def work(item):
        threading.Event().wait(0.002 * (item % 4))
        done.append(item)

    for _ in in_threads(work, items(), 2, 4, in_turns=True):
        assert sorted(done) == taken


@pytest.mark.parametrize("in_turns", [False, True])
def test_an_error_stops_the_rest(in_turns):
    items = iter(range(1000))
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda item: 1 / (item - 3), items, 2, 4, in_turns))
    assert next(items) < 10
