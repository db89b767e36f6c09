"""Compiles the Cython modules, and ships the top-level configs/ as hsegcli.configs."""

import os

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# Cython's support for memoryviews is most of a module's C code, so it is compiled once, into this module.
SHARED = "hsegcli._cython"
DIRECTIVES = {
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    # These two leave out code that nothing uses, and that would only take the compiler's time.
    "auto_pickle": False,
    "binding": False,
}
# Debugging symbols take a quarter of the compiler's time, and most of the wheel.
SYMBOLS = [] if "CFLAGS" in os.environ else ["-g0"]
# The last two let loops with a choice or a root be vectorised, and change no result.
SPEED = ["-O3", "-fno-trapping-math", "-fno-math-errno"]

kernels = Extension("*", ["hsegcli/**/*.pyx"], extra_compile_args=SPEED + SYMBOLS)
shared = Extension(SHARED, [], extra_compile_args=SYMBOLS)

setup(
    packages=[*find_packages(include=["hsegcli*"]), "hsegcli.configs"],
    package_dir={"hsegcli.configs": "configs"},
    ext_modules=cythonize(
        [kernels, shared], build_dir="build", compiler_directives=DIRECTIVES, shared_utility_qualified_name=SHARED
    ),
    options={"build_ext": {"parallel": True}},
)
