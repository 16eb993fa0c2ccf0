# Minutes on two cores, for a prompted model whose frozen backbone is served from the cache.
schedule = "cpu"
train_prompts = [dict(name="hand", roughness=(0.05, 1.0)), "careful", "rough", "click"]
train_dataloader = dict(batch_size=4, views=1)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=5e-4, weight_decay=0.05),
    paramwise_cfg=dict(custom_keys=dict(head=dict(lr_mult=0.2), resnet=dict(lr_mult=0.2))),
    clip_grad=dict(max_norm=1.0),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=20),
    dict(type="CosineAnnealingLR", by_epoch=False),
]
train_cfg = dict(max_epochs=2)
