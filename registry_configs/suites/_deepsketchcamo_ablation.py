"""What DeepSketchCamo's ablations are tested on."""

datasets = ["CHAMELEON", "CAMO", "COD10K"]
prompts = ["rough"]
prompt_types = ["sketch"]
