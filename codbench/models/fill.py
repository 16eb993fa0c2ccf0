"""The control of every prompted table: how much of the answer the prompt gives away."""

import numpy as np

from codbench.errors import CodbenchError
from codbench.geometry import InputFrame, Size, scaling, size_of
from codbench.models.base import Encoded, Model
from codbench.models.contracts import PREDICTION
from codbench.prompts import Prompt, paint
from codbench.registry import MODELS


@MODELS.register_module()
class Fill(Model):
    """Paints the prompt at the size of the map that is asked for, and never looks at the image."""

    frame = InputFrame(1)  # it has no input
    prompt_types = ("sketch", "box", "scribble", "point")

    def __init__(self) -> None:
        super().__init__()

    def encode(self, image: np.ndarray) -> Encoded:
        return Encoded(size_of(image), None)

    def answer(self, encoded: Encoded, prompt: Prompt | None, size: Size) -> np.ndarray:
        if prompt is None:
            raise CodbenchError(f"This model needs a {' or '.join(self.prompt_types)} prompt.")
        region = np.zeros(size[::-1], bool)
        for marks in prompt.transformed(scaling(encoded.size, size)).objects:
            region |= paint(marks, size)
        return region.view(np.uint8) * np.uint8(255)

    def outputs(self, encoded: Encoded, prompt: Prompt | None) -> dict[str, np.ndarray]:
        return {PREDICTION: self.answer(encoded, prompt, encoded.size) / np.float32(255)}
