"""Compiles the Cython modules, and ships the top-level configs/ as hsegcli.configs."""

from Cython.Build import cythonize
from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["hsegcli*"]), "hsegcli.configs"],
    package_dir={"hsegcli.configs": "configs"},
    ext_modules=cythonize("hsegcli/**/*.pyx", build_dir="build"),
    options={"build_ext": {"parallel": True}},
)
