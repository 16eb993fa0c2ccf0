# SAM 2.1 as it was released, for any type of prompt. The settings were chosen on training images.
name = "SAM 2.1-tiny"
model = dict(
    type="Segmentor",
    input_size=512,
    backbone=dict(type="Sam2Backbone", variant="hiera_tiny"),
    prompt_encoder=dict(type="SamPromptEncoder", prior=50),
    head=dict(type="SamHead", sharpness=1.5),
    frozen=["backbone", "prompt_encoder", "head"],
)
