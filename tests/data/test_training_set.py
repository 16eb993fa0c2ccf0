import numpy as np
import pytest
from PIL import Image, ImageEnhance

from codbench.data.dataset import Steps, TrainingSet
from codbench.data.sample import Sample
from codbench.data.splits import describe, find_split, hold_out
from codbench.data.synthetic import write_synthetic_set
from codbench.data.training_prompts import TrainingPrompts
from codbench.errors import CodbenchError
from codbench.geometry import InputFrame, resize
from codbench.prompts import ImagePrompt, Prompt, PromptSet, fill_sketch
from codbench.registry import TRANSFORMS

MOVES = [
    dict(type="RandomFlip", vertical=0.5),
    dict(type="CentreCrop"),
    dict(type="RandomCrop", smallest=0.9),
    dict(type="QuarterTurn"),
    dict(type="RandomScale", high=1.1),
    dict(type="RandomRotate", probability=1),
]


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("policy", ["stretch", "pad"])
@pytest.mark.parametrize("orientation", [1, 6])
def test_image_mask_target_and_prompt_move_together(tmp_path, policy, orientation):
    mask = np.zeros((600, 900), np.uint8)
    mask[200:420, 250:380] = mask[330:420, 250:620] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    Image.fromarray(np.rot90(mask, orientation // 6)).save(tmp_path / "images/a.jpg", exif=exif)
    Image.fromarray(mask[::2, ::2]).save(tmp_path / "masks/a.png")
    split = find_split(tmp_path, None)
    dataset = TrainingSet(
        split,
        InputFrame(192, policy),
        [TRANSFORMS.build(each) for each in MOVES],
        {"copy": lambda mask: mask.astype(np.uint8) * 255},
        TrainingPrompts("edges", ["sketch"], split),
    )
    for epoch in range(12):
        sample, prompt = dataset.sample(epoch, 0)
        truth = sample.targets["mask"] > 127
        assert (sample.targets["copy"] == sample.targets["mask"]).all()
        assert iou(sample.image[..., 0] > 127, truth) > 0.95
        assert iou(fill_sketch(prompt.objects[0].sketch, (192, 192)), truth) > 0.88


def test_an_unaugmented_sample_is_what_prediction_sees(tiny_data):
    split, frame = find_split(tiny_data / "learn", None), InputFrame(64, "pad", (1, 2, 3))
    sample, _ = TrainingSet(split, frame).sample(0, 3)
    assert (sample.image == frame.place(np.asarray(Image.open(split.pairs[3].image)))).all()


def test_shrinking_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (900, 500))
    assert np.abs(resize(stripes, (96, 96)).astype(int) - 128).max() < 25


def test_enhance_agrees_with_pillow(tiny_data):
    expected = Image.open(next((tiny_data / "learn/Imgs").iterdir()))
    sample = Sample(np.asarray(expected), {})
    factors = dict(brightness=1.3, contrast=0.7, colour=1.6, sharpness=2.2)
    enhancers = (
        ImageEnhance.Brightness,
        ImageEnhance.Contrast,
        ImageEnhance.Color,
        ImageEnhance.Sharpness,
    )
    for enhancer, factor in zip(enhancers, factors.values(), strict=True):
        expected = enhancer(expected).enhance(factor)
    ranges = {name: (factor, factor) for name, factor in factors.items()}
    TRANSFORMS.build(dict(type="Enhance", **ranges))(sample, np.random.default_rng(0))
    assert (
        np.abs(sample.image.astype(int) - np.asarray(expected))[1:-1, 1:-1].mean() < 3
    )  # it truncates


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_share_the_same_global_batches(ranks):
    shares = [list(Steps(23, 7, 1, rank, ranks)) for rank in range(ranks)]
    for whole, *parts in zip(Steps(23, 7, 1), *shares, strict=True):
        assert sorted(i for part in parts for i in part.indices) == sorted(whole.indices)


def test_the_synthetic_set_is_seeded_and_stays_marked(tiny_data, tmp_path):
    write_synthetic_set(tmp_path / "exam", 5, seed=6)
    again = describe(find_split("exam", tmp_path))
    assert again == describe(find_split("exam", tiny_data))
    assert again.synthetic


def test_the_validation_part_is_apart_from_training(tiny_data):
    training, validation = hold_out(find_split("learn", tiny_data), 0.25)
    assert (len(training), len(validation)) == (9, 3)
    assert not set(training.pairs) & set(validation.pairs)


def test_a_list_file_picks_images(tiny_data, tmp_path):
    (tmp_path / "two.txt").write_bytes(
        b"\xef\xbb\xbfsynthetic-5-0003\r\n\r\nsynthetic-5-0001.png\r\n"
    )
    split = find_split(
        dict(images="learn/Imgs", masks="learn/GT", list=tmp_path / "two.txt"), tiny_data
    )
    assert {pair.name[-1] for pair in split.pairs} == {"1", "3"}


def test_a_misspelt_set_gets_a_suggestion(tiny_data):
    with pytest.raises(CodbenchError, match="Did you mean COD10K"):
        find_split("cod10k", tiny_data)


def test_the_real_sample_is_counted_against_the_whole_sets(real_data):
    counts = {name: find_split(name, real_data) for name in ("train", "CAMO", "COD10K")}
    assert [(len(each), each.expected) for each in counts.values()] == [
        (459, 4040),
        (248, 250),
        (99, 2026),
    ]


def test_a_subset_of_prompts_serves_the_training_images_that_it_has(tiny_data, tmp_path):
    split, box = find_split(tiny_data / "learn", None), [1, 2, 9, 11]
    covered, other = split.pairs[:2]
    images = {covered.name: ImagePrompt(Prompt.of(box=box), covered.image_size())}
    PromptSet("few", "human", images, subset=True).save(file := tmp_path / "few.json")
    prompts, rng = TrainingPrompts([file, "rough"], ["box"], split), np.random.default_rng(0)

    def from_the_file(pair):
        drawn = prompts.draw(pair.name, pair.upright_mask(), pair.image_size(), rng)
        return np.allclose(drawn.objects[0].box, box)

    assert {from_the_file(covered) for _ in range(20)} == {True, False}
    assert not any(from_the_file(other) for _ in range(20))
    with pytest.raises(CodbenchError, match=f"no prompt for the training image {other.name}"):
        TrainingPrompts(file, ["box"], split)
