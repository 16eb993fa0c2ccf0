_base_ = ["_shared.py"]

name = "cod-sketch"
model = dict(
    type="InteractiveSegmentor", prompt_encoder=dict(type="MarkDistances"), head=dict(sharpness=1.5)
)
train_prompts = [
    "hand",
    dict(name="hand", roughness=(0.1, 0.8)),
    "rough",
    "click",
    "click",
    "click",
]
train_cfg = dict(max_epochs=18)
