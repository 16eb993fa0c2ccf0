"""Each shipped model can learn: its parts and losses together fit a few images."""

import numpy as np
import pytest
import torch

from codbench.engine.building import build_model, prepare
from codbench.engine.config import merge
from codbench.engine.config_keys import needs_training, section
from codbench.engine.devices import choose_device
from codbench.testing.scenes import training_batch
from tests.zoo.small import all_configs, cases, models_of, shrink

MOST_STEPS = 300
GOAL = 0.85  # the IoU of the worst image


def worst_iou(model, batch):
    ious = []
    for row, (image, mask) in enumerate(
        zip(batch["images"], batch["targets"]["mask"], strict=True)
    ):
        encoded = model.encode(np.ascontiguousarray(image.permute(1, 2, 0)))
        found = (
            model.answer(encoded, batch["prompts"] and batch["prompts"][row], encoded.size) > 127
        )
        true = mask[0].numpy() > 0
        ious.append((found & true).sum() / (found | true).sum())
    return min(ious)


@pytest.mark.slow
@cases(models_of({name: shrink(c) for name, c in all_configs().items() if needs_training(c)}))
def test_model_overfits_three_images(config):
    head = config["model"]["head"]["type"]
    rate = 2e-4 if head == "SamHead" else 1e-3  # SAM's decoder is unstable at the higher one
    if head == "UncertaintyTransformerHead":
        # Its map has the coarsest level's size, and 6 x 6 cells cannot draw these objects.
        config = merge(config, dict(model=dict(input_size=192)))
    torch.manual_seed(0)
    model = build_model(config)
    prepare(model, choose_device(), section(config, "runtime"))
    batch = training_batch(model, seeds=(0, 1, 2))
    optimiser = torch.optim.Adam([each for each in model.parameters() if each.requires_grad], rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, MOST_STEPS)
    history = []
    for step in range(1, MOST_STEPS + 1):
        optimiser.zero_grad()
        sum(model.train()(**batch | dict(progress=step / MOST_STEPS)).values()).backward()
        optimiser.step()
        schedule.step()
        if step % 10 == 0:
            history.append(round(float(worst_iou(model.eval(), batch)), 2))
            if history[-1] >= GOAL:
                break
    assert history[-1] >= GOAL, f"IoU every ten steps: {history}"
