# SINetV2's recipe, which SurANet and R2CNet build on.
schedule = "paper"
train_pipeline = [
    dict(type="RandomFlip"),
    dict(type="CentreCrop", most=30),
    dict(type="RandomRotate", degrees=15, probability=0.2),
    dict(type="Enhance"),
    dict(type="MaskNoise", share=0.0015),
]
train_dataloader = dict(batch_size=36)
optim_wrapper = dict(
    optimizer=dict(type="Adam", lr=1e-4), clip_grad=dict(type="value", clip_value=0.5)
)
param_scheduler = [dict(type="MultiStepLR", milestones=[49], gamma=0.1)]
train_cfg = dict(max_epochs=99)
