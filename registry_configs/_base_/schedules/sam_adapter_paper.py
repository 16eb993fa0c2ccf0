# SAM-Adapter's recipe, on four GPUs with two images each.
schedule = "paper"
train_pipeline = [dict(type="RandomFlip")]
train_dataloader = dict(batch_size=8)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=2e-4, weight_decay=0.01))
param_scheduler = [dict(type="CosineAnnealingLR", eta_min=1e-7)]
train_cfg = dict(max_epochs=20)
