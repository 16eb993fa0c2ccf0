"""The mask decoder of SAM and of SAM 2.1."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.blocks.conv import conv
from codbench.models.blocks.resize import resize_to
from codbench.models.blocks.sam_positions import FourierPositions
from codbench.models.contracts import PREDICTION, Flow, PromptEmbedding, PromptShape, Shapes
from codbench.models.parts import Head
from codbench.models.sam_checkpoints import AMBIGUOUS, PRIOR, STRIDE, WIDTH, SamCheckpoint
from codbench.registry import HEADS


@HEADS.register_module()
class SamHead(Head):
    """Gives one mask from the level at stride 16 and any tokens and dense map.

    The mask is the first token's. Where the prompt is marked ambiguous, it is the one of the
    other three that the decoder rates best. A prompt's `prior` is added to the logits.

    Args:
        sharpness: multiplies the logits.
        pretrained: True for the backbone's checkpoint (ViT-B's behind any other backbone).
    """

    reads_prompt = True

    def __init__(
        self, given: Shapes, sharpness: float = 1.0, pretrained: bool | str = True
    ) -> None:
        from segment_anything.modeling import MaskDecoder, TwoWayTransformer

        super().__init__()
        self.sharpness = sharpness
        self.checkpoint = SamCheckpoint.of(given, pretrained)
        strides = [level.stride for level in given.levels]
        if STRIDE not in strides:
            raise given.refuse(self, f"a level at stride {STRIDE}")
        self.level = strides.index(STRIDE)
        prompt = given.prompt or PromptShape()
        self.fit_image = _fitting(given.levels[self.level].channels)
        self.fit_tokens: nn.Module = nn.Identity()
        if prompt.token_width not in (None, WIDTH):
            self.fit_tokens = nn.Linear(prompt.token_width, WIDTH)
        self.fit_dense = _fitting(prompt.dense.channels if prompt.dense else WIDTH)
        self.no_mask = None if prompt.dense else nn.Embedding(1, WIDTH)

        self.positions = FourierPositions()
        transformer = TwoWayTransformer(depth=2, embedding_dim=WIDTH, num_heads=8, mlp_dim=2048)
        self.decoder = MaskDecoder(transformer_dim=WIDTH, transformer=transformer)
        if self.checkpoint.is_sam2:
            self.decoder.obj_score_token = nn.Embedding(1, WIDTH)
        else:  # as in transformers; segment-anything's 1e-5 moves the logits by about 0.02
            for norm in transformer.layers.modules():
                if isinstance(norm, nn.LayerNorm):
                    norm.eps = 1e-6
        # No loss reaches the other masks or the ratings; softmax cancels a key's bias.
        self.decoder.output_hypernetworks_mlps[1:].requires_grad_(False)
        self.decoder.iou_prediction_head.requires_grad_(False)
        for name, parameter in transformer.named_parameters():
            parameter.requires_grad_(not name.endswith("k_proj.bias"))

    def load_pretrained(self) -> None:
        modules = {"mask_decoder": self.decoder, "prompt_encoder.pe_layer": self.positions}
        if self.no_mask is not None:
            modules["prompt_encoder.no_mask_embed"] = self.no_mask
        self.checkpoint.load(modules)

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        prompt = flow.prompt or PromptEmbedding()
        image = self.fit_image(flow.features[self.level])
        if self.no_mask is not None:
            image = image + self.no_mask.weight.view(-1, 1, 1)
        else:
            image = image + resize_to(self.fit_dense(prompt.dense), image)
        tokens = image.new_zeros(len(image), 0, WIDTH) if prompt.tokens is None else prompt.tokens
        answers, image = self._attend(image, tokens)
        skips = flow.features[: self.level] if self.checkpoint.is_sam2 else (0, 0)
        weights = self._choose(answers, prompt.maps.get(AMBIGUOUS))
        logits = self._enlarge(image, *skips) @ weights[:, None, :, None]
        logits = logits.permute(0, 3, 1, 2).float()
        if PRIOR in prompt.maps:
            logits = resize_to(logits, prompt.maps[PRIOR]) + prompt.maps[PRIOR]
        return {PREDICTION: self.sharpness * logits}

    def _attend(self, image: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The rating and mask tokens (N, 5, 256), and the image (N, 256, h, w), after attention.

        Tokens that are all zero pad a row. Rows of one length go together, without them, so that
        an object's mask does not depend on its neighbours in the batch.
        """
        decoder = self.decoder
        score = [decoder.obj_score_token.weight] if self.checkpoint.is_sam2 else []
        questions = torch.cat([decoder.iou_token.weight, decoder.mask_tokens.weight, *score])
        positions = self.positions.grid(image.shape[-1])
        lengths = tokens.any(2).sum(1)
        tokens = self.fit_tokens(tokens)
        answers, images, order = [], [], []
        for length in lengths.unique().tolist():
            rows = (lengths == length).nonzero()[:, 0]
            queries = torch.cat([questions.expand(len(rows), -1, -1), tokens[rows, :length]], 1)
            queries, keys = decoder.transformer(image[rows], positions, queries)
            answers.append(queries[:, : 1 + decoder.num_mask_tokens])
            images.append(keys)
            order.append(rows)
        back = torch.cat(order).argsort()
        return torch.cat(answers)[back], torch.cat(images)[back].mT.unflatten(2, image.shape[2:])

    def _choose(self, answers: Tensor, ambiguous: Tensor | None) -> Tensor:
        """(N, 32): the weights that turn the enlarged image into the mask."""
        makers = self.decoder.output_hypernetworks_mlps
        if ambiguous is None or not ambiguous.any():
            return makers[0](answers[:, 1])
        weights = torch.stack([make(answers[:, 1 + at]) for at, make in enumerate(makers)], 1)
        best = 1 + self.decoder.iou_prediction_head(answers[:, 0])[:, 1:].argmax(1)
        return weights[torch.arange(len(weights)), best * ambiguous.flatten().long()]

    def _enlarge(self, image: Tensor, fine: Tensor | int, medium: Tensor | int) -> Tensor:
        """(N, 256, h, w) to (N, 4h, 4w, 32)."""
        first, norm, _, second, _ = self.decoder.output_upscaling
        maps = (first(image) + medium).permute(0, 2, 3, 1)
        maps = F.layer_norm(maps, norm.weight.shape, norm.weight, norm.bias, norm.eps)
        return F.gelu(second(F.gelu(maps).permute(0, 3, 1, 2)) + fine).permute(0, 2, 3, 1)


def _fitting(channels: int) -> nn.Module:
    return nn.Identity() if channels == WIDTH else conv(channels, WIDTH, 1)
