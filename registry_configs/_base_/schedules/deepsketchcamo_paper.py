# DeepSketchCamo's main stage. What the paper leaves out (decay, clipping) is UniRef++'s.
schedule = "paper"
train_pipeline = [dict(type="RandomFlip")]
train_prompts = dict(name="bezier", k=8, patches=64)
train_dataloader = dict(batch_size=32, accumulation=4)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=2e-4, weight_decay=0.05), clip_grad=dict(max_norm=0.1)
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.001, by_epoch=False, end=200),
    dict(type="MultiStepLR", milestones=[75_000], gamma=0.1, by_epoch=False),
]
train_cfg = dict(max_iters=120_000)
