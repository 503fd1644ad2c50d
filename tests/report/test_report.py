import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from codecite.errors import BadInput, Cancelled
from tests.report.pages import links
from tests.report.samples import ONE_SCRIPT, SHOP


@pytest.fixture
def repo(make_repo):
    return make_repo(SHOP)


def write(cc, repo):
    guide = cc.guide(repo)
    return guide.report(guide.default_folder())


def test_every_link_leads_somewhere(cc, repo):
    report = write(cc, repo)
    assert report.files[0] == str(repo.path / "ANALYSIS" / "README.md")
    assert report.training is None
    found = [link for file in report.files for link in links(Path(file).read_text())]
    assert "module-shop.storage.md" in found and "../shop/cli.py#L7-L7" in found
    for link in found:
        path, _, lines = link.partition("#")
        text = (repo.path / "ANALYSIS" / unquote(path)).read_text()
        assert all(int(line) <= text.count("\n") for line in re.findall(r"\d+", lines))


def test_links_are_permalinks_where_the_remote_is_known(cc, repo):
    repo.git("remote", "add", "origin", "git@github.com:team/shop.git")
    commit = repo.git("rev-parse", "HEAD")
    overview = Path(write(cc, repo).files[0]).read_text()
    assert f"https://github.com/team/shop/blob/{commit}/shop/cli.py#L7" in links(overview)


def test_the_report_is_not_indexed_and_a_second_run_changes_nothing(cc, repo):
    first = {file: Path(file).read_text() for file in write(cc, repo).files}
    assert not any(path.startswith("ANALYSIS") for path in cc.snapshot(repo).files)
    assert {file: Path(file).read_text() for file in write(cc, repo).files} == first


def test_files_that_it_did_not_write_or_that_were_edited_are_kept(cc, repo, tmp_path):
    folder = repo.path / "ANALYSIS"
    write(cc, repo)
    (folder / "README.md").write_text("Mine")
    edited = folder / "module-shop.storage.md"
    edited.write_text(text := edited.read_text() + "My note\n")
    (folder / "module-shop.cli.py.md").unlink()
    (folder / "module-shop.cli.py.md").symlink_to(tmp_path / "elsewhere")
    report = write(cc, repo)
    assert (folder / "README.md").read_text() == "Mine" and edited.read_text() == text
    assert (folder / "module-shop.cli.py.md").is_symlink()
    assert not (tmp_path / "elsewhere").exists()
    assert len(report.warnings) == 3
    assert "module-shop.storage.2.md" in links((folder / "README.2.md").read_text())


def test_the_page_of_a_removed_module_goes_and_a_saved_one_stays(cc, repo):
    folder = repo.path / "ANALYSIS"
    write(cc, repo)
    saved = cc.guide(repo).explain("Desk", save=folder).saved
    repo.commit({"shop/cli.py": None})
    write(cc, repo)
    assert not (folder / "module-shop.cli.py.md").exists()
    assert "../shop/orders.py#L22-L51" in links(Path(saved).read_text())


def test_a_cancelled_report_writes_nothing(shop, tmp_path):
    def stop(progress):
        if progress.done == 2:
            raise Cancelled("Stopped")

    with pytest.raises(Cancelled):
        shop.report(tmp_path / "out", progress=stop)
    assert not (tmp_path / "out").exists()


def test_a_bad_folder_is_refused(cc, repo, tmp_path):
    with pytest.raises(BadInput, match=r"README\.md is not a folder"):
        cc.guide(repo).report(repo.path / "README.md" / "out")
    (repo.path / "ANALYSIS").symlink_to(tmp_path)
    with pytest.raises(BadInput, match="symbolic link"):
        cc.guide(repo).default_folder()


@pytest.mark.parametrize(
    "files",
    [{"notes.txt": "Only words.\n"}, {"a.py": ""}, {"a.py": "def (:\n", "README.md": ""}],
    ids=["no code", "empty", "broken"],
)
def test_a_bare_repository_gets_an_overview_that_says_so(cc, make_repo, files):
    overview = Path(write(cc, make_repo(files)).files[0]).read_text()
    assert "no README or manifest says" in overview


def test_the_commands(cli, make_repo):
    repo = make_repo(ONE_SCRIPT)
    result = cli("report", "--json", "--lang", "zh", cwd=repo.path)
    assert result.json["training"]["features"]["ddp"] == {
        "status": "delegated",
        "evidence": ["train.py:35"],
    }
    assert "# 训练框架画像" in Path(result.json["files"][1]).read_text()
    assert "Reading the code" in result.stderr
    explained = cli("explain", "Block", "--save", "--json", cwd=repo.path).json
    assert explained["level"] == "class" and explained["citations"][0]["path"] == "train.py"
    assert Path(explained["saved"]).parent == repo.path / "ANALYSIS"
    assert "has no symbol" in cli("explain", "Nothing_here", cwd=repo.path, status=2).stderr
