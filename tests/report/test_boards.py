import random

import numpy as np
import pytest

from codbench.errors import CodbenchError
from codbench.results.boards import make_boards
from codbench.results.leaks import Leak
from codbench.results.record import ImageSet
from codbench.results.standings import rank

SKETCH = "sketch/model-labelled/blind"
OTHER_TRAINING = ImageSet(name="train", count=459, expected=4040, fingerprint="b" * 16)


def methods(board):
    return [row.first.method for row in board.rows]


@pytest.mark.parametrize(
    "difference",
    [
        dict(count=11, expected=12),
        dict(scene=1),
        dict(synthetic=True),
        dict(training_set=OTHER_TRAINING),
        dict(training_set=None),
        dict(prompt=None),
        dict(prompt="sketch/simulated/blind"),
        dict(prompt="box/model-labelled/blind"),
        dict(prompt="sketch/model-labelled/other"),
        dict(group="losses"),
    ],
    ids=str,
)
def test_another_kind_gets_a_board_and_a_title_of_its_own(make, difference):
    boards = make_boards([make("a", prompt=SKETCH), make("b", **{"prompt": SKETCH} | difference)])
    assert sorted(map(methods, boards)) == [["a"], ["b"]]
    assert len({board.title for board in boards}) == len({board.key for board in boards}) == 2


def test_any_mixture_of_records_gives_pure_boards_in_one_order(make):
    choose = random.Random(0).choice
    records = [
        make(
            f"net{index}",
            scene=choose([0, 1]),
            trained=choose([True, True, False, None]),
            prompt=choose([None, SKETCH, "sketch/simulated/outline"]),
            group=choose([None, "losses"]),
            synthetic=choose([False, True]),
        )
        for index in range(120)
    ]
    boards = make_boards(records)
    assert {name for board in boards for name in methods(board)} == {
        each.method for each in records
    }
    for board in boards:
        rows = [row.first for row in board.rows]
        assert len({(row.test_set, row.prompts, row.group) for row in rows}) == 1
        assert len({row.training_set for row in rows if row.trained is not False}) <= 1
    assert list(map(methods, make_boards(records[::-1]))) == list(map(methods, boards))


def test_untrained_methods_join_each_board_and_only_the_control_joins_ablations(make):
    boards = make_boards(
        [
            make("a", 0.1, prompt=SKETCH),
            make("b", 0.1, prompt=SKETCH, training_set=OTHER_TRAINING),
            make("c", 0.1, prompt=SKETCH, group="losses"),
            make("sam", 0.2, prompt=SKETCH, trained=False),
            make("fill", 0.4, prompt=SKETCH, trained=False),
            make("fill", 0.4, prompt="box/simulated/tight", trained=False),
        ]
    )
    expected = [["fill"], ["a", "sam", "fill"], ["b", "sam", "fill"], ["c", "fill"]]
    assert list(map(methods, boards)) == expected
    assert boards[0].title.endswith("no training")
    first, _, control = rank(boards[1]).standings
    gain = first.row.first.scores["s_measure"] - control.row.first.scores["s_measure"]
    assert (first.gain, control.gain) == (pytest.approx(gain, abs=1e-5), None)


def test_titles_mark_partial_splits_and_synthetic_training(make):
    shapes = ImageSet(name="shapes", count=9, fingerprint="c", synthetic=True)
    [board] = make_boards([make(test_name="COD10K", expected=2026, training_set=shapes)])
    assert board.title.startswith("SYNTHETIC DATA: COD10K (12 of 2026 images)")


def test_a_copy_is_no_second_seed_and_a_contradiction_is_refused(make):
    [board] = make_boards([make(), make(), make(seed=1)])
    assert len(board.rows[0].seeds) == 2
    with pytest.raises(CodbenchError, match="different scores for net"):
        make_boards([make(), make(noise=0.3)])


def test_neighbours_within_the_noise_are_tied(make):
    [board] = make_boards([make("a", 0.05), make("b", 0.3), make("c", 0.3, seed=1), make("d", 0.6)])
    assert [standing.ties for standing in rank(board).standings] == [[], [3], [2], []]


def test_leaked_images_are_left_out_of_every_row(make):
    trained, control = make("a", seen_in_training=["image-000"]), make("fill", 0.4, trained=False)
    found = dict(training_set="train", training_fingerprint="a" * 16, test_set="pond")
    leaks = [
        Leak(**found, images={"image-001": "x", "not-scored": "y"}),
        Leak(
            **found | {"training_set": "x", "training_fingerprint": "x"}, images={"image-002": "x"}
        ),
        Leak(**found | {"test_set": "other"}, images={"image-003": "x"}),
    ]
    ranking = rank(make_boards([trained, control])[0], leaks)
    assert ranking.leaked == ["image-000", "image-001"]
    for record, standing in zip((trained, control), ranking.without_leaks, strict=True):
        for key, score in standing.scores.items():
            assert score.value == pytest.approx(np.mean(record.per_image[key][2:]))
            assert score.interval[0] <= score.value <= score.interval[1]


def test_leaks_apply_to_any_part_of_a_standard_training_set(make):
    whole = ImageSet(name="train", count=4040, expected=4040, fingerprint="stated:train")
    leak = Leak(
        training_set="train",
        training_fingerprint="part",
        test_set="pond",
        images={"image-001": "x"},
    )
    [board] = make_boards([make(training_set=whole)])
    assert rank(board, [leak]).leaked == ["image-001"]
    assert board.title.endswith("trained on CAMO + COD10K (4040 images, as stated)")
