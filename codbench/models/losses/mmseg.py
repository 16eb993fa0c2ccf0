"""Any of mmsegmentation's losses, as `type="mmseg.Name"`."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from codbench.errors import CodbenchError
from codbench.models import mmseg_builder as mmseg
from codbench.models.parts import MapLoss
from codbench.registry import LOSSES


@LOSSES.register_bridge("mmseg")
class MMSegLoss(MapLoss):
    """The loss sees class 1 where the target is above a half, else class 0, so never 255.

    A softmax loss gets the logits (0, z), whose softmax is the sigmoid of our single logit z.
    """

    def __init__(
        self,
        wrapped: str,
        outputs: Sequence[str] | Mapping[str, float] | None = None,
        target: str = "mask",
        weight: float = 1.0,
        **options: Any,
    ) -> None:
        super().__init__(outputs, target, weight)
        self.label = f"mmseg.{wrapped}"
        # Over a whole batch, this loss insists on "none", and still gives a scalar.
        whole_batch = wrapped == "LovaszLoss" and not options.get("per_image")
        defaults = {"reduction": "none" if whole_batch else "mean"}
        self.net = mmseg.build("loss", wrapped, options, defaults=defaults)
        self.reduction = "sum" if options.get("reduction") == "sum" else "mean"
        self.one_logit = (
            getattr(self.net, "use_sigmoid", False)
            or options.get("loss_type") == "binary"
            or wrapped == "BoundaryLoss"
        )
        # Given plain labels, DiceLoss would take the one logit for class 0, and FocalLoss fails.
        self.labels_as_map = self.one_logit and wrapped in ("DiceLoss", "FocalLoss")
        try:
            maps = torch.eye(4, device="cpu").expand(2, 1, 4, 4)
            self.compare(maps, maps, 0.0).item()
        except mmseg.MISFITS as error:
            raise CodbenchError(
                f"{self.label} gives no single value with {options}: {mmseg.reason(error)}."
            ) from error

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        labels = (target > 0.5).long().contiguous()
        if not self.one_logit:
            logits = torch.cat([torch.zeros_like(logits), logits], 1)
        return self.net(logits.contiguous(), labels if self.labels_as_map else labels[:, 0])
