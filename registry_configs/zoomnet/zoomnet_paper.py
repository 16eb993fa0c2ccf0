_base_ = ["_model.py", "../_base_/datasets/standard.py"]

schedule = "paper"
train_pipeline = [
    dict(type="RandomFlip"),
    dict(type="RandomRotate", degrees=10, probability=0.5, reflect=True),
]
train_dataloader = dict(batch_size=8)
optim_wrapper = dict(
    optimizer=dict(type="SGD", lr=0.05, momentum=0.9, weight_decay=5e-4),
    paramwise_cfg=dict(
        custom_keys={
            "backbone.trunk": dict(lr_mult=0.1),
            # The stem's weights stay, while its running statistics move.
            "backbone.trunk.net.conv1": dict(lr_mult=0),
            "backbone.trunk.net.bn1": dict(lr_mult=0),
        }
    ),
)
_linear = dict(type="LinearLR", convert_to_iter_based=True)
param_scheduler = [
    dict(**_linear, start_factor=1e-4, end=20),
    dict(**_linear, start_factor=1, end_factor=0, begin=20, end=40),
]
train_cfg = dict(max_epochs=40)
