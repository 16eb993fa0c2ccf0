"""Training samples per core: our pipeline beside SINetV2's augmentation in plain Pillow."""

import argparse
import random
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageEnhance

from codbench.data.dataset import TrainingSet
from codbench.data.splits import find_split
from codbench.engine.config import load_config
from codbench.geometry import InputFrame
from codbench.io.images import read_image
from codbench.io.pairing import Pair
from codbench.registry import TRANSFORMS

SIDE = 352
MOST_IMAGES = 500
ENHANCERS = {
    ImageEnhance.Brightness: (5, 15),
    ImageEnhance.Contrast: (5, 15),
    ImageEnhance.Color: (0, 20),
    ImageEnhance.Sharpness: (0, 30),
}


def pillow_sample(pair: Pair) -> list[np.ndarray]:
    """The recipe's steps in its order, at the original resolution. Its noise is vectorised."""
    both = [Image.open(pair.image).convert("RGB"), Image.open(pair.mask).convert("L")]
    if random.random() < 0.5:
        both = [each.transpose(Image.Transpose.FLIP_LEFT_RIGHT) for each in both]
    x, y = random.randint(1, 30) // 2, random.randint(1, 30) // 2
    both = [each.crop((x, y, each.width - x, each.height - y)) for each in both]
    if random.random() < 0.2:
        degrees = random.randint(-15, 14)
        both = [each.rotate(degrees, Image.Resampling.BICUBIC) for each in both]
    image, mask = both[0], np.array(both[1])
    for enhancer, tenths in ENHANCERS.items():
        image = enhancer(image).enhance(random.randint(*tenths) / 10)
    count = int(0.0015 * mask.size)
    mask.flat[np.random.randint(mask.size, size=count)] = 255 * np.random.randint(2, size=count)
    both = [image, Image.fromarray(mask)]
    return [np.asarray(each.resize((SIDE, SIDE), Image.Resampling.BILINEAR)) for each in both]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    split = find_split("train", parser.parse_args().data)
    cv2.setNumThreads(1)
    pipeline = [TRANSFORMS.build(each) for each in load_config("sinetv2-paper")["train_pipeline"]]
    dataset = TrainingSet(split, InputFrame(SIDE), pipeline)
    ways = {
        "Plain Pillow": lambda index: pillow_sample(split.pairs[index]),
        "codbench": lambda index: dataset.sample(0, index),
        "Decoding the image alone": lambda index: read_image(split.pairs[index].image),
    }
    indices = range(0, len(split), -(-len(split) // MOST_IMAGES))
    seconds = dict.fromkeys(ways, 0.0)
    for index in indices:
        for name, make in ways.items():
            start = time.process_time()
            make(index)
            seconds[name] += time.process_time() - start
    print(f"{len(indices)} training pairs, to {SIDE} px, on one core.\n")
    print("| Pipeline | Samples a second | Against Pillow |\n|---|---|---|")
    for name, spent in seconds.items():
        print(f"| {name} | {len(indices) / spent:.0f} | {seconds['Plain Pillow'] / spent:.1f}x |")


if __name__ == "__main__":
    main()
