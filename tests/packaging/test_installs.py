import ast
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from narxis.core.job.warmup import warm_up
from testbed.backends import free_port
from tests.docs.pages import blocks
from tests.packaging.processes import run_example, running
from tests.programs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = {
    folder: name.replace(".", "/")
    for name, folder in PROJECT["tool"]["setuptools"]["package-dir"].items()
}
FOLDERS = list(PACKAGES)
EXTRAS = PROJECT["project"]["optional-dependencies"]


def needed(requirements, extras=("",)):
    """The names of these requirements and of all that they need on this platform."""
    names = set()
    for wanted in map(Requirement, requirements):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": one}) for one in extras):
            names.add(canonicalize_name(wanted.name))
            names |= needed(distribution(wanted.name).requires or [], ("", *wanted.extras))
    return names


def test_the_wheel_holds_exactly_the_files_of_the_code_folders(source, wheel):
    folders = {path.parent.name for path in source.glob("*/__init__.py")} - {
        "tests",
        "testbed",
        "benchmarks",
    }
    files = [path for name in folders for path in (source / name).rglob("*") if path.is_file()]
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    places = (path.relative_to(source).parts for path in files)
    assert packed == {"/".join([PACKAGES[folder], *rest]) for folder, *rest in places}


def test_mypy_is_shown_every_code_folder():
    linked = {link.resolve() for link in (ROOT / ".typing/narxis").iterdir() if link.is_symlink()}
    folders = {ROOT / folder for folder in FOLDERS if folder != "root"}
    assert linked == {*folders, *ROOT.glob("root/*.py")}


def test_every_library_that_the_code_imports_comes_with_a_plain_install_or_an_extra():
    modules = set()
    for path in (path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.split(".")[0])
    optional = {Requirement(one).name for name in EXTRAS if name != "dev" for one in EXTRAS[name]}
    installed = needed(PROJECT["project"]["dependencies"]) | optional
    providers = packages_distributions()
    libraries = modules - sys.stdlib_module_names - {"narxis"}
    assert "numpy" in libraries
    for module in libraries:
        assert installed & set(map(canonicalize_name, providers.get(module, []))), module


def test_every_dependency_is_pinned_to_a_version_and_never_to_an_address():
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines()]
    assert all(not pin.url and str(pin.specifier).startswith("==") for pin in pins)
    assert {one for extra in EXTRAS.values() for one in extra} == {*EXTRAS["dev"]}
    wanted = needed([*PROJECT["project"]["dependencies"], *EXTRAS["dev"]])
    assert wanted - {canonicalize_name(pin.name) for pin in pins} == set()


def install(requirement, prefix):
    """Install narxis alone. Its libraries and compiled kernels are borrowed, to save minutes."""
    venv.create(prefix, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": prefix}))
    # A folder named in a .pth file has its own .pth files ignored, so the checkout stays unseen.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    pip = [prefix / "bin/python", "-m", "pip", "install", "--quiet", *offline, requirement]
    subprocess.run(pip, cwd=prefix, check=True)
    warm_up()
    for compiled in ROOT.glob("core/kernels/__pycache__/*.nb[ic]"):
        shutil.copy(compiled, packages / "narxis/core/kernels/__pycache__")


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_outside_the_checkout_serves_a_job(route, wheel, source, tmp_path):
    prefix, port = tmp_path / "venv", free_port()
    install(wheel if route == "wheel" else f"git+{source.as_uri()}", prefix)
    where = [prefix / "bin/python", "-c", "import narxis.api as api; print(api.__file__)"]
    assert subprocess.check_output(where, cwd=tmp_path, text=True).startswith(str(prefix))

    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    example = next(block for block in blocks(ROOT / "README.md") if block.language == "python")
    script = [prefix / "bin/python", "-c", example.source]
    assert "u(k-2)^2" in subprocess.check_output(script, cwd=tmp_path, text=True)

    url = f"http://127.0.0.1:{port}"
    with running([prefix / "bin/narxis", "serve", "--port", port], tmp_path / "log"):
        assert "u(k-2)^2" in run_example(url)
        for address in ("/", "/web/static/views/start.js", "/web/plotly.js", "/docs"):
            assert httpx.get(url + address).status_code == 200


def test_every_package_in_the_wheel_says_that_it_is_typed(wheel):
    assert {f"{package}/py.typed" for package in PACKAGES.values()} <= {
        *zipfile.ZipFile(wheel).namelist()
    }
