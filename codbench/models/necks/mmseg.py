"""Any of mmsegmentation's necks, as `type="mmseg.Name"`."""

from typing import Any

from codbench.models import mmseg_builder as mmseg
from codbench.models.contracts import Flow, Shapes
from codbench.models.mmseg_levels import blank_features, fitting, levels_of, try_out
from codbench.models.parts import Neck
from codbench.registry import NECKS


@NECKS.register_bridge("mmseg")
class MMSegNeck(Neck):
    """`options` are the neck's own arguments, less the channels that it is given."""

    def __init__(self, wrapped: str, given: Shapes, **options: Any) -> None:
        super().__init__()
        self.label = f"mmseg.{wrapped}"
        given.coarsest(1, self)
        channels = [level.channels for level in given.levels]
        fixed = {"in_channels": channels, "embed_dim": channels[0]}
        defaults = {"num_outs": len(channels), "out_channels": 256}
        with fitting(self, given):
            self.net = mmseg.build("neck", wrapped, options, fixed, defaults)
            features = try_out(self.net, blank_features(given))
            self.levels = levels_of(features, given.input_size)
        self.gives = given.changed_by(self, levels=self.levels)

    def forward(self, flow: Flow) -> Flow:
        features = self.net(list(flow.features))
        return flow.changed(features=[features[level.place] for level in self.levels])
