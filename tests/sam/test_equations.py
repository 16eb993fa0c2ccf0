"""Our layers against the papers' equations, transcribed pixel by pixel in NumPy."""

import numpy as np
import pytest
import torch
from scipy import ndimage, special

from codbench.errors import CodbenchError
from codbench.models import Flow, Level, PromptEmbedding, PromptShape, Shapes
from codbench.models.blocks.adapters import high_pass
from codbench.models.losses.sketch import AdaptiveFocalLoss, BoundaryLoss
from codbench.models.necks.fusion import SketchFusion, UniFusion

SIDE = 16


def maps_and_masks(seed):
    rng = np.random.default_rng(seed)
    masks = ndimage.gaussian_filter(rng.normal(size=(3, 1, SIDE, SIDE)), (0, 0, 2, 2)) > 0
    masks[2] = False
    return rng.normal(0, 3, masks.shape), masks.astype(float)


def value(loss, logits, masks):
    tensors = (torch.as_tensor(each, dtype=torch.float32) for each in (logits, masks))
    return loss({"prediction": next(tensors)}, {"mask": next(tensors)}, 0.0)


def array(tensor):
    return tensor.detach().double().numpy()


def linear(layer, values):
    return values @ array(layer.weight).reshape(len(layer.weight), -1).T + array(layer.bias)


def equation_13(p, y, gamma, alpha, theta):
    p_t = np.where(y == 1, p, 1 - p)
    gamma_a = 1 - p_t[y == 1].sum() / y.sum() if y.any() else 1
    focal = -((1 - p_t) ** (gamma + gamma_a)) * np.log(p_t)
    polynomial = alpha * (1 - p_t) ** (gamma + gamma_a + 1)
    return (np.where(y == 1, theta, 1 - theta) * (focal + polynomial)).sum()


def equation_12(predicted, true, theta1, theta2):
    def maxpool(picture, window):
        return ndimage.maximum_filter(picture, window, mode="nearest")

    true_b = maxpool(1 - true, theta1) - (1 - true)
    predicted_b = maxpool(1 - predicted, theta1) - (1 - predicted)
    if not true_b.any():
        return 1
    precision = (predicted_b * maxpool(true_b, theta2)).sum() / predicted_b.sum()
    recall = (true_b * maxpool(predicted_b, theta2)).sum() / true_b.sum()
    return 1 - 2 * precision * recall / (precision + recall)


@pytest.mark.parametrize("gamma, alpha, theta", [(2, 1, 0.5), (0, 0, 0.5), (1.5, 0.3, 0.8)])
def test_adaptive_focal_loss(gamma, alpha, theta):
    logits, masks = maps_and_masks(0)
    pairs = zip(special.expit(logits), masks, strict=True)
    expected = np.mean([equation_13(p, y, gamma, alpha, theta) for p, y in pairs])
    loss = AdaptiveFocalLoss(gamma=gamma, alpha=alpha, theta=theta, side=SIDE)
    assert value(loss, logits, masks).item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("theta1, theta2", [(3, 3), (3, 5), (5, 1)])
def test_boundary_loss(theta1, theta2):
    logits, masks = maps_and_masks(1)
    pairs = zip(special.expit(logits)[:, 0], masks[:, 0], strict=True)
    expected = np.mean([equation_12(p, y, theta1, theta2) for p, y in pairs])
    loss = BoundaryLoss(theta1=theta1, theta2=theta2, side=SIDE)
    assert value(loss, logits, masks).item() == pytest.approx(expected, abs=1e-5)


def test_the_configs_total_is_equation_15(small):
    model = small(
        "deepsketchcamo-paper", **{f"losses.{k}.side": SIDE for k in ("focal", "boundary")}
    )
    logits, masks = maps_and_masks(2)
    terms = [
        2 * -(y * np.log(p) + (1 - y) * np.log(1 - p)).mean()
        + 5 * (1 - (2 * (p * y).sum() + 1) / (p.sum() + y.sum() + 1))
        + 5e-4 * equation_13(p, y, 2, 1, 0.5)
        + equation_12(p, y, 3, 3)
        for p, y in zip(special.expit(logits)[:, 0], masks[:, 0], strict=True)
    ]
    total = sum(value(loss, logits, masks) for loss in model.losses.values())
    assert total.item() == pytest.approx(np.mean(terms), rel=1e-5)


@pytest.mark.parametrize("loss", [AdaptiveFocalLoss(gamma=0), BoundaryLoss()])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_certain_map_has_a_finite_gradient(loss, sign):
    masks = maps_and_masks(3)[1]
    logits = torch.tensor(sign * 200 * (2 * masks - 1), dtype=torch.float32, requires_grad=True)
    value(loss, logits, masks).backward()
    assert logits.grad.isfinite().all()


def test_bad_parameters_are_refused():
    with pytest.raises(CodbenchError, match="odd"):
        BoundaryLoss(theta2=4)
    with pytest.raises(CodbenchError, match="0 to 1"):
        AdaptiveFocalLoss(theta=2)


def gated_attention(block, image, keys, values, pooled):
    """Equations 1 to 3 for one image's tokens."""

    def normed(norm, tokens):
        centred = tokens - tokens.mean(1, keepdims=True)
        return centred / np.sqrt(tokens.var(1, keepdims=True) + 1e-5) * array(norm.weight) + array(
            norm.bias
        )

    q = linear(block.query, normed(block.query_norm, image))
    k = linear(block.key, normed(block.key_norm, keys))
    v = linear(block.value, values)
    heads = zip(*(np.split(each, block.heads, 1) for each in (q, k, v)), strict=True)
    o = np.hstack([special.softmax(q @ k.T / np.sqrt(q.shape[1]), 1) @ v for q, k, v in heads])
    beta, gamma, alpha = np.split(linear(block.modulation, pooled), 3)
    return image + alpha * (linear(block.back, o) * (1 + gamma) + beta)


@pytest.mark.parametrize("kind", [SketchFusion, UniFusion])
def test_fusion(kind):
    torch.manual_seed(0)
    neck = kind(Shapes(48, (Level(8, 16),), PromptShape(6, Level(6, 16))), 2, 5).eval()
    image, sketch = torch.randn(2, 8, 3, 3), torch.randn(2, 6, 3, 3)
    flow = Flow(None, (image,), PromptEmbedding(None, sketch))
    assert torch.equal(neck(flow).features[0], image), "it starts as the identity"

    for parameter in neck.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    for row in range(2):
        f_i, f_s, fused = (
            array(x[row].flatten(1).T) for x in (image, sketch, *neck(flow).features)
        )
        if kind is SketchFusion:
            f_u = gated_attention(neck.attention, f_i, f_s, f_s, f_s.mean(0))
            expected = f_u + linear(neck.project, f_s)
        else:
            silu = f_i.mean(0) * special.expit(f_i.mean(0))
            expected = gated_attention(neck.attention, f_i, f_i, f_s, silu)
        np.testing.assert_allclose(fused, expected, atol=1e-4)


@pytest.mark.parametrize("height, width", [(16, 16), (15, 22)])
def test_high_pass(height, width):
    images = torch.randn(2, 3, height, width, generator=torch.Generator().manual_seed(0))
    spectrum = np.fft.fftshift(np.fft.fft2(array(images)), (2, 3))
    reach, y, x = int(np.sqrt(height * width / 4) // 2), height // 2, width // 2
    spectrum[..., y - reach : y + reach, x - reach : x + reach] = 0
    expected = np.abs(np.fft.ifft2(np.fft.ifftshift(spectrum, (2, 3))).real)
    np.testing.assert_allclose(high_pass(images), expected, atol=1e-5)
