# Spack 1 puts the build systems' names into a recipe itself, and earlier versions give them through the star.
# Spack runs on Python 3.6, where an annotation such as list[str] must be quoted.
# ruff: noqa: F403, F405, UP037
# mypy: disable-error-code="import-not-found, name-defined, misc, call-arg"
from pathlib import Path

from spack.package import *

CHECKOUT = Path(__file__).resolve().parents[4].as_uri()


class Perfvault(CMakePackage):
    """An archive and analyser for HPC performance measurements."""

    homepage = CHECKOUT
    git = CHECKOUT

    license("MIT")

    version("main", branch="main")

    variant("otf2", default=True, description="Read OTF2 traces")
    variant("explorer", default=True, description="Build 'serve' and HTML reports, for which npm needs a network")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("fast-float", type="build")
    depends_on("nlohmann-json", type="build")
    depends_on("node-js@18:", type="build", when="+explorer")
    depends_on("npm", type="build", when="+explorer")

    depends_on("boost@1.74: +program_options")
    depends_on("cairo +pdf +svg +png +ft +fc")
    depends_on("elfutils")
    depends_on("expat")
    depends_on("fmt@9:")
    depends_on("glib")
    depends_on("isa-l")
    depends_on("libarchive")
    depends_on("otf2@3:", when="+otf2")
    depends_on("pango")
    depends_on("papi@6:")
    depends_on("simdjson@3:")
    depends_on("sqlite@3.32: +dynamic_extensions")
    depends_on("xxhash@0.8:")
    depends_on("zstd")

    conflicts("%gcc@:11", msg="perfvault needs GCC 12 or later")
    conflicts("%clang@:13", msg="perfvault needs Clang 14 or later")
    requires("platform=linux")

    def cmake_args(self) -> "list[str]":
        return [
            self.define_from_variant("PERFVAULT_OTF2", "otf2"),
            self.define_from_variant("PERFVAULT_PAGE", "explorer"),
        ]
