"""UGTR's head."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.blocks import detr
from codbench.models.blocks.conv import conv
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Output, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS

SAMPLES = 50
ROUNDS = 10
SHARPNESS = 20


@HEADS.register_module()
class UncertaintyTransformerHead(Head):
    """The coarsest level, damped where it is uncertain, attends to the image's prototypes.

    Also gives `sample`, a draw from the map's distribution, and `prototypes` (N, C, count, 1).
    """

    starts: Tensor

    def __init__(self, given: Shapes, prototypes: int = 16, depth: int = 3) -> None:
        super().__init__()
        (level,) = given.coarsest(1, self)
        width, side = level.channels, math.ceil(given.input_size / level.stride)
        if width % detr.HEADS:
            raise given.refuse(self, f"a coarsest level whose width is a multiple of {detr.HEADS}")
        self.mean, self.log_variance = (conv(width, 1, 1, bias=False) for _ in range(2))
        self.spread = nn.Parameter(torch.ones(1, 1, 7, 7), requires_grad=False)
        self.query = conv(width, width, 1, bias=False)
        self.register_buffer("starts", F.normalize(torch.randn(prototypes, width), dim=1))
        self.positions = nn.Parameter(torch.randn(1, width, side, side))
        self.encoder = nn.ModuleList(detr.Layer(width, cross=False) for _ in range(depth))
        self.decoder = nn.ModuleList(detr.Layer(width, cross=True) for _ in range(depth))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.to_map = conv(width, 1, 1)
        self.outputs = {
            PREDICTION: Output(),
            "sample": Output(),
            "prototypes": Output(width, depicts=None),
        }

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        features = flow.features[-1]
        mean = self.mean(features).float()
        deviation = (self.log_variance(features).float() / 2).exp()
        with torch.no_grad(), torch.autocast(features.device.type, enabled=False):
            uncertainty = self.uncertainty(mean, deviation)
            prototypes, places = self.cluster(features.float())
        kept = 1 - uncertainty
        if self.training:
            kept = kept * (uncertainty < torch.rand_like(uncertainty))

        for layer in self.encoder:
            prototypes = layer(prototypes, places)
        prototypes = self.encoder_norm(prototypes)
        tokens = (self.query(features) * kept).flatten(2).mT
        positions = resize_to(self.positions, features).flatten(2).mT
        for layer in self.decoder:
            tokens = layer(tokens, positions, (prototypes, places))
        logits = self.to_map(self.decoder_norm(tokens).mT.reshape(features.shape))
        return {
            PREDICTION: resize_to(logits, flow.image, aligned=True),
            "sample": resize_to(self.draw(mean, deviation, 1), flow.image, aligned=True),
            "prototypes": prototypes.mT[..., None],
        }

    def draw(self, mean: Tensor, deviation: Tensor, count: int) -> Tensor:
        """(N, count, h, w). Outside training, rows share their noise, so as not to interact."""
        rows = len(mean) if self.training else 1
        return mean + deviation * torch.randn(rows, count, *mean.shape[2:], device=mean.device)

    def uncertainty(self, mean: Tensor, deviation: Tensor) -> Tensor:
        """(N, 1, h, w), stretched to [0, 1]: over the batch in training, else over each row."""
        variance = self.draw(mean, deviation, SAMPLES).sigmoid().var(1, keepdim=True)
        for _ in range(3 if self.training else 0):
            variance = F.conv2d(variance, self.spread, padding=3)
        axes = (0, 2, 3) if self.training else (2, 3)
        low, high = variance.amin(axes, keepdim=True), variance.amax(axes, keepdim=True)
        return (variance - low) / (high - low).clamp(min=1e-12)

    def cluster(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Soft k-means. Gives the prototypes and their mean positions, both (N, count, C)."""
        points, prototypes = features.flatten(2), self.starts
        for _ in range(ROUNDS):
            shares = (SHARPNESS * prototypes @ points).softmax(1)
            shares = shares / (shares.sum(2, keepdim=True) + 1e-6)
            prototypes = F.normalize(shares @ points.mT, dim=2, eps=1e-6)
        return prototypes, shares @ detr.sine_encoding(features)
