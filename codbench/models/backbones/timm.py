"""Any timm model as a backbone."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from codbench.errors import CodbenchError, suggest
from codbench.models.contracts import Level, check_input_size
from codbench.models.parts import Backbone
from codbench.models.weights import fetching, load_exactly
from codbench.registry import BACKBONES


@BACKBONES.register_module()
class TimmBackbone(Backbone):
    """The feature maps of a timm model, normalised as its weights expect.

    Args:
        name: such as "resnet50", or with a weights tag "resnet50.a1_in1k".
        pretrained: True for the Hub's weights, or the path of a file of them.
        out_indices: the stages or blocks to give. timm's default: all stages, or three blocks.
        final_norm: for a vision transformer, apply its last norm to each level.
    """

    def __init__(
        self,
        name: str,
        input_size: int = 352,
        pretrained: bool | str = True,
        out_indices: Sequence[int] | None = None,
        final_norm: bool = False,
        drop_path_rate: float | None = None,
        output_stride: int | None = None,
    ) -> None:
        import timm

        super().__init__()
        self.label = f"TimmBackbone({name})"
        self.pretrained = pretrained
        if not timm.is_model(name):
            raise CodbenchError(f"timm has no model {name}. {suggest(name, timm.list_models())}")
        try:
            card = timm.get_pretrained_cfg(name) or timm.models.PretrainedCfg()
            self.options: dict[str, Any] = dict(
                model_name=name,
                features_only=True,
                img_size=input_size if card.fixed_input_size else None,
                out_indices=None if out_indices is None else tuple(out_indices),
                drop_path_rate=drop_path_rate,
                output_stride=output_stride,
            )
            net: Any = timm.create_model(**self.options)
        except (RuntimeError, TypeError, AssertionError, IndexError) as error:
            raise CodbenchError(f"timm cannot build {name} as a backbone: {error}") from error
        if final_norm:
            net.norm = True
        self.net = net
        self.mean, self.std = card.mean, card.std
        self.channels_last = getattr(self.net, "output_fmt", None) == "NHWC"
        info = net.feature_info
        self.levels = tuple(map(Level, info.channels(), info.reduction()))
        if len({level.stride for level in self.levels}) == 1 and card.fixed_input_size:
            check_input_size(self, input_size, self.levels[0].stride)

    def load_pretrained(self) -> None:
        import timm

        if self.pretrained:
            local = {"file": self.pretrained} if isinstance(self.pretrained, str) else None
            source = self.pretrained if local else self.options["model_name"]
            with fetching(source):
                trained = timm.create_model(
                    **self.options, pretrained=True, pretrained_cfg_overlay=local
                )
            load_exactly(self.net, trained.state_dict(), source)

    def extract(self, images: Tensor) -> list[Tensor]:
        features = self.net(self.normalise(images))
        return [each.permute(0, 3, 1, 2) if self.channels_last else each for each in features]

    def extra_repr(self) -> str:
        return f"{self.options}, final_norm={getattr(self.net, 'norm', None) is True}"
