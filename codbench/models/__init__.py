"""The Segmentor, and the contracts that its parts follow."""

from codbench.models.contracts import (
    PREDICTION,
    Flow,
    Level,
    Output,
    PromptEmbedding,
    PromptShape,
    Shapes,
)
from codbench.models.parts import Backbone, Head, Loss, MapLoss, Neck, PromptEncoder
from codbench.models.segmentor import Segmentor

__all__ = [
    "PREDICTION",
    "Backbone",
    "Flow",
    "Head",
    "Level",
    "Loss",
    "MapLoss",
    "Neck",
    "Output",
    "PromptEmbedding",
    "PromptEncoder",
    "PromptShape",
    "Segmentor",
    "Shapes",
]
