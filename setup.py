"""Compiles the Cython modules, and ships the top-level configs/ as hsegcli.configs."""

import os

from Cython.Build import cythonize
from setuptools import find_packages, setup

extensions = cythonize("hsegcli/**/*.pyx", build_dir="build")
if "CFLAGS" not in os.environ:
    for extension in extensions:  # debugging symbols take a quarter of the compiler's time, and most of the wheel
        extension.extra_compile_args = [*extension.extra_compile_args, "-g0"]

setup(
    packages=[*find_packages(include=["hsegcli*"]), "hsegcli.configs"],
    package_dir={"hsegcli.configs": "configs"},
    ext_modules=extensions,
    options={"build_ext": {"parallel": True}},
)
