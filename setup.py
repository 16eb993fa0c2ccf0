"""Ships two top-level folders inside the package, which setup.cfg cannot express."""

from setuptools import find_namespace_packages, setup

FOLDERS = {
    "codbench": "codbench",
    "codbench.registry_configs": "registry_configs",
    "codbench.reported": "leaderboards/reported",
}

setup(
    packages=[
        *FOLDERS,
        *(
            f"{package}.{sub}"
            for package, folder in FOLDERS.items()
            for sub in find_namespace_packages(folder, exclude=["*__pycache__"])
        ),
    ],
    package_dir=FOLDERS,
    package_data={"": ["*"]},
)
