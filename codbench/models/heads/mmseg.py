"""Any of mmsegmentation's decode heads, as `type="mmseg.Name"`."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from codbench.models import mmseg_builder as mmseg
from codbench.models.contracts import PREDICTION, Flow, Shapes
from codbench.models.mmseg_levels import blank_features, fitting, in_mmseg_order, try_out
from codbench.models.parts import Head
from codbench.registry import HEADS

# These read a list of levels by themselves; the others do when they get an `input_transform`.
MULTI_LEVEL = {
    "ANNHead",
    "EncHead",
    "FPNHead",
    "LightHamHead",
    "SETRMLAHead",
    "SegformerHead",
    "UPerHead",
}


@HEADS.register_bridge("mmseg")
class MMSegHead(Head):
    """Args:
    in_index: the level or levels to read, counted as in mmseg. By default all of them for a
        head that takes several, else the last.
    options: the head's own arguments, less its input channels, classes and losses.
    """

    def __init__(
        self,
        wrapped: str,
        given: Shapes,
        in_index: int | Sequence[int] | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self.label = f"mmseg.{wrapped}"
        given.coarsest(1, self)
        several = wrapped in MULTI_LEVEL or bool(options.get("input_transform"))
        with fitting(self, given):
            fixed = _filled_in(given, _chosen(given, in_index, several))
            self.net = mmseg.build("head", wrapped, options, fixed, {"channels": 256})
            _object_logits(try_out(self.net, blank_features(given)))

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        features = list(flow.features)
        if self.label == "mmseg.DMHead":  # it takes views that channels-last memory cannot give
            features = [each.contiguous() for each in features]
        return {PREDICTION: _object_logits(self.net(features))}


def _chosen(given: Shapes, in_index: int | Sequence[int] | None, several: bool) -> int | list[int]:
    """`in_index` as indices of the given levels."""
    order = in_mmseg_order(given.levels)
    if in_index is None:
        return sorted(order) if several else order[-1]
    return order[in_index] if isinstance(in_index, int) else [order[each] for each in in_index]


def _filled_in(given: Shapes, in_index: int | list[int]) -> dict[str, Any]:
    single = isinstance(in_index, int)
    levels = [given.levels[i] for i in ([in_index] if isinstance(in_index, int) else in_index)]
    return {
        "in_index": in_index,
        "in_channels": levels[0].channels if single else [level.channels for level in levels],
        "c1_in_channels": given.levels[0].channels,
        "feature_strides": [level.stride for level in levels],
        "num_classes": 2,
        "out_channels": 1,
    }


def _object_logits(output: Tensor | Sequence[Tensor]) -> Tensor:
    """A head's main map. A few give both classes whatever `out_channels` says."""
    logits = output if isinstance(output, Tensor) else output[0]
    return logits if logits.shape[1] == 1 else logits[:, 1:] - logits[:, :1]
