"""What the wheels and sdists hold."""

import tarfile
import tomllib
import zipfile
from pathlib import PurePosixPath


def wanted(publisher, packages):
    """The name in a wheel of every committed source file of the packages that a glob matches."""
    names = publisher.run("git", "ls-files").check().stdout.splitlines()
    paths = [PurePosixPath(name) for name in names]
    sources = {
        "/".join(path.parts[3:])
        for path in paths
        if path.parts[:3:2] == ("packages", "src") and PurePosixPath(path.parts[1]).match(packages)
    }
    if "opsx_host/__init__.py" in sources:
        sources |= {f"opsx_host/{path}" for path in paths if path.parts[0] in ("agents", "skills")}
    return sources


def test_each_wheel_holds_all_of_its_files_and_the_licence_and_nothing_else(publisher, dist):
    packages = {path.name: path.name for path in (publisher.project / "packages").iterdir()}
    licence = (publisher.project / "LICENSE").read_bytes()

    for name, glob in {**packages, "omp-opsx-addon": "*"}.items():
        [path] = dist.glob(f"{name.replace('-', '_')}-*.whl")
        with zipfile.ZipFile(path) as wheel:
            files = {file for file in wheel.namelist() if ".dist-info/" not in file}
            [copy] = (file for file in wheel.namelist() if file.endswith("/licenses/LICENSE"))
            assert wheel.read(copy) == licence, name
        assert files == wanted(publisher, glob), name
        assert {f"{file.partition('/')[0]}/py.typed" for file in files} <= files, name


def test_the_single_package_needs_all_that_the_six_do(publisher):
    def needs(path):
        return set(tomllib.loads(path.read_text("utf-8"))["project"].get("dependencies", ()))

    members = set().union(*map(needs, publisher.project.glob("packages/*/pyproject.toml")))
    outside = {need for need in members if not need.startswith("opsx-")}
    assert needs(publisher.project / "pyproject.toml") == outside


def test_the_hosts_wheel_is_the_same_from_the_checkout_as_from_its_sdist(publisher, dist, tmp_path):
    publisher.run("uv", "build", "--wheel", "--package=opsx-host", "-o", tmp_path).check()
    [direct] = tmp_path.glob("*.whl")

    with zipfile.ZipFile(direct) as one, zipfile.ZipFile(dist / direct.name) as other:
        assert sorted(one.namelist()) == sorted(other.namelist())


def test_no_sdist_holds_a_checkouts_litter(dist):
    archives = list(dist.glob("*.tar.gz"))

    assert len(archives) == len(list(dist.glob("*.whl"))) > 0
    for archive in archives:
        with tarfile.open(archive) as sdist:
            names = {PurePosixPath(name).name for name in sdist.getnames()}
        assert names & {"litter", "uv.lock", "notes.txt"} == set(), archive.name
