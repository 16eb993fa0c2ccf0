"""Ships the top-level registry_configs/ inside the package, which setup.cfg cannot express."""

from setuptools import find_namespace_packages, setup

CONFIGS = "codbench.registry_configs"
LEAVE_OUT = ["*__pycache__"]

setup(
    packages=[
        *find_namespace_packages(include=["codbench", "codbench.*"], exclude=LEAVE_OUT),
        CONFIGS,
        *(f"{CONFIGS}.{sub}" for sub in find_namespace_packages("registry_configs", LEAVE_OUT)),
    ],
    package_dir={"codbench": "codbench", CONFIGS: "registry_configs"},
    package_data={"": ["*"]},
)
