import hashlib
import io
import tarfile

import pytest

from codecite import Unavailable
from codecite.eval.releases import fetch_release
from codecite.eval.suite import Pin


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Put a release in a package index on disk, which pip is set to use. Returns its hash."""
    folder = tmp_path / "simple/demo"
    folder.mkdir(parents=True)
    (folder / "index.html").write_text('<a href="demo-1.0.tar.gz">demo-1.0.tar.gz</a>')
    monkeypatch.setenv("PIP_INDEX_URL", folder.parent.as_uri())

    def add(*names):
        with tarfile.open(folder / "demo-1.0.tar.gz", "w:gz") as tar:
            link = tarfile.TarInfo("demo-1.0/link")
            link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
            tar.addfile(link)
            for name in names:
                member = tarfile.TarInfo(name)
                member.size = 5
                tar.addfile(member, io.BytesIO(b"1 / 0"))
        return hashlib.sha256((folder / "demo-1.0.tar.gz").read_bytes()).hexdigest()

    return add


def test_a_release_is_unpacked_without_links_and_then_cached(publish, tmp_path):
    pin = Pin(pypi="demo==1.0", sha256=publish("demo-1.0/setup.py"))
    folder = fetch_release(pin, tmp_path / "cache")
    assert [file.name for file in folder.iterdir()] == ["setup.py"]
    (tmp_path / "simple/demo/demo-1.0.tar.gz").unlink()
    assert fetch_release(pin, tmp_path / "cache") == folder


@pytest.mark.parametrize(
    ("name", "pin", "message"),
    [
        ("demo-1.0/a.py", Pin(pypi="demo==1.0", sha256="0" * 64), "not the pinned one"),
        ("demo-1.0/a.py", Pin(pypi="demo==2.0"), "no such source release"),
        ("demo-1.0/../../a.py", Pin(pypi="demo==1.0"), "outside itself"),
    ],
)
def test_a_bad_release_leaves_nothing_in_the_cache(publish, tmp_path, name, pin, message):
    publish(name)
    with pytest.raises(Unavailable, match=message):
        fetch_release(pin, tmp_path / "cache")
    assert not [path for path in (tmp_path / "cache").iterdir() if path.suffix != ".lock"]
