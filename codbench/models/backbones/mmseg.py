"""Any of mmsegmentation's backbones, as `type="mmseg.Name"`."""

import json
from pathlib import Path
from typing import Any

from torch import Tensor, zeros

from codbench.errors import CodbenchError
from codbench.models import mmseg_builder as mmseg
from codbench.models.contracts import Mismatch
from codbench.models.mmseg_levels import PlacedLevel, levels_of, try_out
from codbench.models.parts import Backbone
from codbench.models.weights import load_exactly, read_weights
from codbench.registry import BACKBONES


@BACKBONES.register_bridge("mmseg")
class MMSegBackbone(Backbone):
    """Args:
    pretrained: a file of tensors under mmseg's names, with or without "backbone." before them.
    options: the backbone's own arguments.
    """

    levels: tuple[PlacedLevel, ...]

    def __init__(
        self, wrapped: str, input_size: int = 352, pretrained: str | bool = False, **options: Any
    ) -> None:
        super().__init__()
        self.label = f"mmseg.{wrapped}"
        if pretrained is True or "://" in str(pretrained):
            raise CodbenchError(f"{self.label} needs `pretrained` to be a file on this machine.")
        self.pretrained = pretrained
        self.options = options
        size = {"img_size": input_size}
        self.net = mmseg.build("backbone", wrapped, options, {"in_channels": 3}, size)
        try:
            features = try_out(self.net, zeros(1, 3, input_size, input_size))
            self.levels = levels_of(features, input_size)
        except mmseg.MISFITS as error:
            raise Mismatch(
                f"{self.label} does not fit, at an input_size of {input_size}: "
                f"{mmseg.reason(error)}."
            ) from error

    def load_pretrained(self) -> None:
        if self.pretrained:
            weights = read_weights(Path(str(self.pretrained)).expanduser())
            weights = {key.removeprefix("backbone."): each for key, each in weights.items()}
            own = weights.keys() & self.net.state_dict().keys()  # without a classifier or a head
            load_exactly(self.net, {key: weights[key] for key in own}, self.pretrained)

    def extract(self, images: Tensor) -> list[Tensor]:
        features = self.net(self.normalise(images))
        return [features[level.place] for level in self.levels]

    def extra_repr(self) -> str:
        return json.dumps(self.options, sort_keys=True)
