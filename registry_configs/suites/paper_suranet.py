"""SurANet's Table 2 on the full data, for GPUs: each of its methods that codbench has."""

models = [
    "fpn-paper",
    "upernet-swin-paper",
    "upernet-convnext-paper",
    "sinet-paper",
    "pfnet-paper",
    "ugtr-paper",
    "sinetv2-paper",
    "suranet-r-paper",
    "suranet-c-paper",
]
datasets = ["COD10K", "CAMO", "CHAMELEON"]
after = [
    dict(
        type="AgainstReported",
        source="suranet",
        methods={
            "FPN": "FPN",
            "UPerNet (Swin-T)": "SwinTrans",
            "UPerNet (ConvNeXt-T)": "ConvNext",
            "SINet": "SINet",
            "PFNet": "PFNet",
            "UGTR": "UGTR",
            "SINetV2": "SINetV2",
            "SurANet-R": "SurANet-R",
            "SurANet-C": "SurANet-C",
        },
    )
]
