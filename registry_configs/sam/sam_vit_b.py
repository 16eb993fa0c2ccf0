# SAM as it was released, for any type of prompt.
name = "SAM ViT-B"
model = dict(
    type="Segmentor",
    input_size=1024,
    backbone=dict(type="SamBackbone", variant="vit_b"),
    prompt_encoder=dict(type="SamPromptEncoder"),
    head=dict(type="SamHead"),
    frozen=["backbone", "prompt_encoder", "head"],
)
