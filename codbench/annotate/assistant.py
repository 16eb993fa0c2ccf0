"""The model behind the page: it encodes images ahead, and answers strokes."""

import gc
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from codbench.annotate.annotation import Answer, ModelUsed, Stroke
from codbench.annotate.masks import prompt_of, trace
from codbench.errors import CodbenchError
from codbench.geometry import InputFrame
from codbench.prompts import Prompt

if TYPE_CHECKING:  # blind mode runs without torch
    from codbench.engine.predictor import Predictor
    from codbench.models.base import Encoded

KEPT = 8  # encoded images
MAP_SIDE = 1024  # at most; no model's output is finer


class Assistant:
    def __init__(self, predictor: "Predictor") -> None:
        if not predictor.prompt_types:
            raise CodbenchError(
                f"{predictor.name} takes no prompt, so it cannot follow strokes. Name a prompted "
                "model, such as cod-sketch or sam2-tiny."
            )
        self.predictor = predictor
        self.model = ModelUsed(name=predictor.name, digest=predictor.digest)
        self._encoder = ThreadPoolExecutor(1)
        self._encodings: dict[tuple[Path, int], Future[Encoded]] = {}  # the last used comes last
        self._planning = threading.RLock()
        self._answerer = ThreadPoolExecutor(1)  # one thread, since torch warms up in each new one
        gc.freeze()  # or a collection would walk all of torch's objects in the middle of a stroke

    def prepare(self, photos: Sequence[Path]) -> None:
        """Encode these in order, in place of any that still wait."""
        with self._planning:
            self._encodings = {
                key: future for key, future in self._encodings.items() if not future.cancel()
            }
            for photo in photos:
                self._encoding(photo)

    def answer(self, photo: Path, strokes: Sequence[Stroke]) -> Answer:
        prompt = Prompt((prompt_of(strokes),))
        if not prompt.objects:
            return Answer(outline=[])
        encoded = self._encoded(photo)
        size = InputFrame(min(MAP_SIDE, max(encoded.size)), "pad").content(encoded.size)
        prediction = self._answerer.submit(self.predictor.answer, encoded, prompt, size).result()
        outline = [line.tolist() for line in trace(prediction, encoded.size)]
        return Answer(outline=outline, model=self.model)

    def close(self) -> None:
        self._encoder.shutdown(wait=False, cancel_futures=True)

    def _encoded(self, photo: Path) -> "Encoded":
        while True:
            try:
                return self._encoding(photo).result()
            except CancelledError:  # another image was opened meanwhile
                continue

    def _encoding(self, photo: Path) -> "Future[Encoded]":
        key = photo, photo.stat().st_mtime_ns
        with self._planning:
            future = self._encodings.pop(key, None)
            if future is None or (future.done() and future.exception()):
                future = self._encoder.submit(self.predictor.encode, photo)
            self._encodings[key] = future
            for old in list(self._encodings)[:-KEPT]:
                del self._encodings[old]
            return future
