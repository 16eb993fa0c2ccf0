"""The one model class: a paper's model is a config of its parts."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from codbench.errors import CodbenchError, suggest
from codbench.geometry import InputFrame, Size, size_of
from codbench.models.base import Encoded, Model
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Mismatch, Shapes, label
from codbench.prompts import ObjectPrompt, Prompt
from codbench.registry import BACKBONES, HEADS, LOSSES, MODELS, NECKS, PROMPT_ENCODERS, TARGETS

Spec = Any  # a part, or the config that builds it
OBJECTS_AT_ONCE = 8  # bounds the memory of a prediction with many objects


@MODELS.register_module()
class Segmentor(Model):
    """Backbone, prompt encoder, necks, head and losses, each built for what the last one gives.

    Args:
        input_size: the side of the square input.
        neck: one neck or a list of them.
        losses: by the name that the log shows. None switches an inherited one off.
        targets: the maps that losses need besides the mask, by name.
        frozen: patterns of the modules that do not train, such as "backbone".
        frozen_norm: whether BatchNorm layers stay as they are during training.
        min_max: whether each map is stretched to the full range, as many papers do.
    """

    def __init__(
        self,
        head: Spec,
        input_size: int = 352,
        backbone: Spec = None,
        prompt_encoder: Spec = None,
        neck: Spec = None,
        losses: Mapping[str, Spec] | None = None,
        targets: Mapping[str, Spec] | None = None,
        frozen: Sequence[str] = (),
        frozen_norm: bool = False,
        min_max: bool = False,
    ) -> None:
        super().__init__()
        if head is None or not isinstance(losses or {}, Mapping):
            raise CodbenchError("A model needs a `head`, and its `losses` as a dict by name.")
        self.min_max = min_max
        self.frame = InputFrame(input_size)
        shapes = Shapes(input_size)

        self.backbone = BACKBONES.build(backbone, input_size=input_size)
        if self.backbone is not None:
            self.frame = self.backbone.frame(input_size)
            shapes = shapes.changed_by(self.backbone, levels=self.backbone.levels)

        self.prompt_encoder = PROMPT_ENCODERS.build(prompt_encoder, given=shapes)
        if self.prompt_encoder is not None:
            self.prompt_types = tuple(self.prompt_encoder.prompt_types)
            shapes = self.prompt_encoder.gives

        self.necks = nn.ModuleList()
        for spec in filter(None, neck if isinstance(neck, list | tuple) else [neck]):
            self.necks.append(built := NECKS.build(spec, given=shapes))
            shapes = built.gives

        self.head = HEADS.build(head, given=shapes)
        self.declared_outputs = {**shapes.outputs, **self.head.outputs}
        self._check_prompt_is_read()
        self._build_losses(losses or {}, targets or {})
        self._freeze(frozen, frozen_norm)

    def embed(self, images: Tensor) -> Flow:
        """(B, 3, S, S) uint8 images to their features."""
        images = images.to(self.device, memory_format=torch.channels_last).float() / 255
        with self.autocast():
            return Flow(images, () if self.backbone is None else self.backbone(images))

    def decode(
        self, flow: Flow, objects: Sequence[Sequence[ObjectPrompt]] | None = None
    ) -> dict[str, Tensor]:
        """Named outputs in float32, a row for each image. Its objects merge by maximum."""
        with self.autocast():
            if objects is not None:
                counts = [len(each) for each in objects]
                flow = _repeat_rows(flow, counts)
                marks = [each for image in objects for each in image]
                flow = flow.changed(prompt=self.prompt_encoder(marks, flow))
            for neck in self.necks:
                flow = neck(flow)
            outputs = {**flow.outputs, **self.head(flow)}
        if objects is not None and max(counts) > 1:
            outputs = {
                name: torch.stack([rows.amax(0) for rows in output.split(counts)])
                for name, output in outputs.items()
            }
        return {name: output.float() for name, output in outputs.items()}

    def forward(
        self,
        images: Tensor,
        targets: Mapping[str, Tensor],
        prompts: list[Prompt] | None = None,
        progress: float = 0.0,
    ) -> dict[str, Tensor]:
        objects, share = None, 1.0
        if self.prompt_types:
            # An empty prompt gives an empty mask without the network, so it teaches nothing.
            objects = (
                [self._objects(prompt) for prompt in prompts] if prompts else [self._objects(None)]
            )
            rows = [row for row, each in enumerate(objects) if each]
            if not rows:
                nothing = 0 * next(each for each in self.parameters() if each.requires_grad).sum()
                return dict.fromkeys(self.losses, nothing)
            share = len(rows) / len(images)
            images, objects = images[rows], [objects[row] for row in rows]
            targets = {name: target[rows] for name, target in targets.items()}
        outputs = self.decode(self.embed(images), objects)
        targets = {name: target.to(self.device).float() / 255 for name, target in targets.items()}
        return {
            name: loss(outputs, targets, progress) * (1 if name in self.summed_losses else share)
            for name, loss in self.losses.items()
        }

    @torch.no_grad()
    def encode(self, image: np.ndarray) -> Encoded:
        square = torch.from_numpy(self.frame.place(image)).permute(2, 0, 1)
        return Encoded(size_of(image), self.embed(square[None]))

    def answer(self, encoded: Encoded, prompt: Prompt | None, size: Size) -> np.ndarray:
        logits = self.logits(encoded, prompt).get(PREDICTION)
        if logits is None:
            return np.zeros(size[::-1], np.uint8)
        probabilities = self._probabilities(logits, encoded.size, size)
        low, high = cv2.minMaxLoc(probabilities)[:2] if self.min_max else (0, 1)
        gain = 255 / (high - low + 1e-8)
        return cv2.convertScaleAbs(probabilities, alpha=gain, beta=-low * gain)

    def outputs(self, encoded: Encoded, prompt: Prompt | None) -> dict[str, np.ndarray]:
        return {
            name: self._probabilities(logits, encoded.size, encoded.size)
            for name, logits in self.logits(encoded, prompt).items()
        }

    @torch.no_grad()
    def logits(self, encoded: Encoded, prompt: Prompt | None) -> dict[str, Tensor]:
        """The logit maps of one image, each (1, 1, h, w); none for an empty prompt."""
        if not self.prompt_types and prompt is not None:
            raise CodbenchError("This model takes no prompt.")
        groups: list[Any] = [None]
        if self.prompt_types:
            objects = self._objects(prompt and prompt.transformed(self.frame.matrix(encoded.size)))
            starts = range(0, len(objects), OBJECTS_AT_ONCE)
            groups = [[objects[start : start + OBJECTS_AT_ONCE]] for start in starts]
        merged: dict[str, Tensor] = {}
        for group in groups:
            # A part that samples, as UGTR does, must not depend on the images before this one.
            with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
                _seed(self.device)
                outputs = self.decode(encoded.state, group)
            for name, output in outputs.items():
                if self.declared_outputs[name].depicts:
                    merged[name] = torch.maximum(merged.get(name, output), output)
        return merged

    def _probabilities(self, logits: Tensor, source: Size, size: Size) -> np.ndarray:
        square = resize_to(logits, (self.frame.side, self.frame.side))[0, 0].cpu().numpy()
        if not np.isfinite(square).all():
            raise CodbenchError("The model's output is not finite: its training diverged.")
        return torch.from_numpy(self.frame.restore(square, source, size)).sigmoid_().numpy()

    def _objects(self, prompt: Prompt | None) -> tuple[ObjectPrompt, ...]:
        needs = f"This model needs a {' or '.join(self.prompt_types)} prompt"
        if prompt is None:
            raise CodbenchError(f"{needs}.")
        objects = prompt.only(self.prompt_types).objects
        if len(objects) < len(prompt.objects):
            raise CodbenchError(f"{needs} on each object, and got {' and '.join(prompt.types)}.")
        return objects

    def _check_prompt_is_read(self) -> None:
        if self.prompt_types and not any(part.reads_prompt for part in [*self.necks, self.head]):
            raise Mismatch(
                f"{label(self.head)} would ignore the prompt from {label(self.prompt_encoder)}: "
                "add a neck that reads it, such as AddPrompt."
            )

    def _build_losses(self, losses: Mapping[str, Spec], targets: Mapping[str, Spec]) -> None:
        built = {name: LOSSES.build(spec) for name, spec in losses.items() if spec is not None}
        self.targets = {}
        for loss in built.values():
            loss.bind(self.declared_outputs, label(self.head))
            for name in sorted({*loss.targets} - {"mask"}):
                if not targets.get(name):
                    raise Mismatch(f"{label(loss)} needs `{name}` among the model's `targets`.")
                self.targets[name] = TARGETS.build(targets[name])
        self.losses = nn.ModuleDict(built)
        self.summed_losses = frozenset(name for name in built if built[name].reduction == "sum")

    def _freeze(self, patterns: Sequence[str], norms: bool) -> None:
        modules = dict(self.named_modules())
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            matches = [name for name in modules if fnmatchcase(name, pattern)]
            if not matches:
                raise CodbenchError(
                    f"`frozen` names no module: {pattern}. {suggest(pattern, modules)}"
                )
            for name in matches:
                modules[name].requires_grad_(False)
        for module in modules.values():
            if norms and isinstance(module, nn.modules.batchnorm._BatchNorm):
                module.requires_grad_(False)


def _repeat_rows(flow: Flow, counts: list[int]) -> Flow:
    if max(counts) == 1:
        return flow
    rows = torch.repeat_interleave(torch.tensor(counts)).to(flow.image.device)
    return Flow(flow.image[rows], tuple(level[rows] for level in flow.features))


def _seed(device: torch.device) -> None:
    torch.default_generator.manual_seed(0)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index or 0].manual_seed(0)
