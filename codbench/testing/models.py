"""The contract of a whole model: it takes a training step, and it predicts."""

import numpy as np
import torch

from codbench.engine.building import prepare
from codbench.engine.config_keys import section
from codbench.engine.devices import choose_device
from codbench.errors import some
from codbench.models.base import Model
from codbench.prompts import Prompt
from codbench.testing.declarations import require, watching
from codbench.testing.scenes import prompt_for, scene, training_batch

IMAGE_SIZE, MAP_SIZE = (90, 50), (71, 43)


def check_model(model: Model, precision: str = "auto") -> None:
    """Take a training step if the model has losses, then predict. This changes its weights.

    The model is set up as for a real run: on a GPU if there is one, and in channels-last memory.
    """
    prepare(model, choose_device(), section({}, "runtime") | {"precision": precision})
    with watching(model):
        if model.loss_names:
            _check_training_step(model)
        _check_prediction(model.eval())


def _check_training_step(model: Model) -> None:
    losses = model.train()(**training_batch(model))
    for name, loss in losses.items():
        require(loss.ndim == 0 and loss.isfinite(), model, f"has {loss} as its loss `{name}`")
    torch.stack(list(losses.values())).sum().backward()
    gradients = {
        name: each.grad for name, each in model.named_parameters() if each.grad is not None
    }
    broken = [name for name, each in gradients.items() if not each.sum().isfinite()]
    require(not broken, model, f"gets gradients that are not finite for {some(broken, 3)}")
    require(any(each.any() for each in gradients.values()), model, "gets no gradient")
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    with torch.no_grad():
        for name, gradient in gradients.items():
            model.get_parameter(name).sub_(gradient, alpha=1e-3)
    model.zero_grad()


def _check_prediction(model: Model) -> None:
    image, mask = scene(2, IMAGE_SIZE, objects=2)
    encoded = model.encode(image)
    prompts = [kind and prompt_for(mask, kind) for kind in model.prompt_types or (None,)]
    maps = [model.answer(encoded, prompt, MAP_SIZE) for prompt in [*prompts, prompts[0]]]
    fits = all(each.dtype == np.uint8 and each.shape == MAP_SIZE[::-1] for each in maps)
    require(fits, model, "must answer with a uint8 map of the size that is asked for")
    require(np.array_equal(maps[0], maps[-1]), model, "gives two answers to one question")
    if model.prompt_types:
        empty = model.answer(encoded, Prompt(), MAP_SIZE)
        require(not empty.any(), model, "must answer an empty prompt with an empty mask")
