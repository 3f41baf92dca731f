"""The wheel's list of packages. setuptools cannot find them by itself, as the repository's root is the package."""

from setuptools import find_packages, setup

setup(
    package_dir={"covermap": "."},
    packages=["covermap", *(f"covermap.{name}" for name in find_packages(exclude=["benchmarks*", "tests*"]))],
)
