# The adapters do not train, and are left out: SAM 2.1-tiny is frozen, so its features are cached.
_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/frozen_cpu.py"]

name = "DeepSketchCamo (SAM 2.1-tiny)"
model = dict(
    input_size=512,
    backbone=dict(type="Sam2Backbone", variant="hiera_tiny"),
    # With SAM's own reading of the marks as hints, training starts from sam2-tiny's masks.
    prompt_encoder=dict(
        width=64, shrink=2, distance=True, hints=dict(type="SamPromptEncoder", prior=50)
    ),
    neck=dict(heads=2, head_width=32, dropout=0.0),
    head=dict(sharpness=1.5),
    frozen=["backbone", "prompt_encoder.hints"],
    frozen_norm=True,
)
