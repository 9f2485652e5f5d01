"""For `pip install` of the part that needs no ROS. colcon builds with CMakeLists.txt instead."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

manifest = ElementTree.parse(Path(__file__).with_name("package.xml"))
setup(
    **{key: manifest.findtext(key) for key in ("name", "version", "description", "license")},
    # msg/ is installed as a folder of the package, for bags that hold no definitions.
    packages=[*find_packages(include=["spline_follower", "spline_follower.*"]), "spline_follower.definitions"],
    package_dir={"spline_follower.definitions": "msg"},
)
