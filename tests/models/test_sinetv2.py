"""SINetV2 against a functional transcription of its description, under the authors' key names."""

import pytest
import timm
import torch
from torch.nn import functional as F

import codbench
from codbench.engine.building import build_model
from codbench.engine.config import load_config
from codbench.models.losses.structure import StructureLoss


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_parameter_counts():
    model = build_model(load_config("sinetv2-paper"))
    assert count(model) == 24_926_642
    assert count(model) - count(model.backbone) == 1_257_290


class Authors:
    """Makes each random weight on first use, so that running the network also lists its keys."""

    def __init__(self):
        self.resnet = timm.create_model("res2net50d").eval()
        self.weights = {f"resnet.{key}": value for key, value in self.resnet.state_dict().items()}

    def conv(self, name, x, outputs, kernel, dilation=1, bias=True):
        shape = (outputs, x.shape[1], *kernel)
        weight = self.weights[f"{name}.weight"] = (
            torch.randn(shape) / torch.tensor(shape[1:]).prod() ** 0.5
        )
        offset = self.weights.setdefault(f"{name}.bias", torch.randn(outputs) / 9) if bias else None
        return F.conv2d(x, weight, offset, 1, [dilation * (k // 2) for k in kernel], dilation)

    def cb(self, name, x, outputs=None, kernel=(3, 3), dilation=1):
        outputs = outputs or x.shape[1]
        x = self.conv(f"{name}.conv", x, outputs, kernel, dilation, bias=False)
        keys = ("running_mean", "running_var", "weight", "bias")
        values = [torch.rand(outputs) / 2 + base for base in (-0.25, 0.75, 0.75, -0.25)]
        self.weights |= {f"{name}.bn.{key}": v for key, v in zip(keys, values, strict=True)}
        self.weights[f"{name}.bn.num_batches_tracked"] = torch.tensor(1)
        return F.batch_norm(x, *values)

    def texture(self, name, x):
        branches = [self.cb(f"{name}.branch{i}.0", x, 32, (1, 1)) for i in range(4)]
        for i, k in ((1, 3), (2, 5), (3, 7)):
            y = self.cb(f"{name}.branch{i}.1", branches[i], kernel=(1, k))
            y = self.cb(f"{name}.branch{i}.2", y, kernel=(k, 1))
            branches[i] = self.cb(f"{name}.branch{i}.3", y, dilation=k)
        merged = self.cb(f"{name}.conv_cat", torch.cat(branches, 1), 32)
        return (merged + self.cb(f"{name}.conv_res", x, 32, (1, 1))).relu()

    def v(self, number, x):
        larger = F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True)
        return self.cb(f"NCD.conv_upsample{number}", larger)

    def stage(self, name, x, guide):
        y = 1 - guide.sigmoid()
        for block, groups in (("weak_gra", 1), ("medium_gra", 4), ("strong_gra", 32)):
            mixed = torch.cat([each for part in x.chunk(groups, 1) for each in (part, y)], 1)
            x = x + self.conv(f"{name}.{block}.conv.0", mixed, 32, (3, 3)).relu()
            y = y + self.conv(f"{name}.{block}.score", x, 1, (3, 3))
        return guide + y

    def __call__(self, image):
        levels = self.resnet.forward_intermediates(image, indices=3, intermediates_only=True)
        f3, f2, f1 = (self.texture(f"rfb{i + 2}_1", x) for i, x in enumerate(levels))
        a2 = self.v(1, f1) * f2
        a3 = self.v(2, a2) * self.v(3, f2) * f3
        b2 = self.cb("NCD.conv_concat2", torch.cat([a2, self.v(4, f1)], 1))
        b3 = self.cb("NCD.conv_concat3", torch.cat([a3, self.v(5, b2)], 1))
        maps = [self.conv("NCD.conv5", self.cb("NCD.conv4", b3), 1, (1, 1))]
        for name, level, scale in (("RS5", f1, 0.25), ("RS4", f2, 2), ("RS3", f3, 2)):
            guide = F.interpolate(maps[-1], scale_factor=scale, mode="bilinear")
            maps.append(self.stage(name, level, guide))
        return maps


@torch.no_grad()
def test_the_authors_keys_load_and_give_their_four_maps(tmp_path):
    torch.manual_seed(0)
    images = torch.randint(256, (1, 3, 96, 96), dtype=torch.uint8)
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    authors = Authors()
    expected = authors((images / 255 - mean) / std)
    assert len(authors.weights) == 880
    torch.save(authors.weights, tmp_path / "Net.pth")

    model = codbench.load("sinetv2-paper", "cpu", "fp32", weights=tmp_path / "Net.pth").model
    for ours, theirs in zip(model.decode(model.embed(images)).values(), expected, strict=True):
        torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("weighted", [False, True])
def test_structure_loss_follows_its_definition(weighted):
    torch.manual_seed(1)
    logits, mask = torch.randn(3, 1, 50, 50), torch.zeros(3, 1, 50, 50)
    mask[0, :, 5:30, :20], mask[1] = 1, torch.rand(50, 50)
    w = 1 + 5 * (F.avg_pool2d(mask, 31, 1, 15) - mask).abs()
    p = logits.sigmoid()
    bce = -(mask * p.log() + (1 - mask) * (1 - p).log())
    bce = (w * bce).sum((2, 3)) / w.sum((2, 3)) if weighted else bce.mean()
    i, u = (w * p * mask).sum((2, 3)), (w * (p + mask)).sum((2, 3))
    loss = StructureLoss(weighted_bce=weighted)({"prediction": logits}, {"mask": mask}, 0)
    torch.testing.assert_close(loss, (bce + 1 - (i + 1) / (u - i + 1)).mean())
