import pytest

FILES = {"app.py": 'def greet():\n    return "[bold]hi[/bold] \x1b]0;title\x07"\n'}


def test_a_repeated_search_imports_no_library_that_it_can_do_without(cli, make_repo):
    repo = make_repo({"images.py": "def thumbnail(image):\n    return image.resize(64)\n"})
    cli("index", repo)
    result = cli("search", "picture", "-r", repo, "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition(" ")[2] for line in result.stderr.splitlines()}
    assert result.json["vectors"] and "numpy" in imported
    assert not imported & {"chromadb", "huggingface_hub.file_download", "chardet", "rich"}
    assert "numpy.ma" not in imported, "use `unique` of retrieval/corpus.py, and no `np.median`"


def test_index_search_list_and_remove(cli, make_repo):
    repo = make_repo(FILES)
    indexed = cli("index", repo, "--name", "app", "--json")
    assert indexed.json.items() >= {"repo": "app", "files": 1, "parsed": 1, "embedded": 1}.items()
    assert "Embedding" in indexed.stderr
    found = cli("search", "say hello", "--json", cwd=repo).json
    assert (found["spans"][0]["repo"], found["spans"][0]["symbol"], found["vectors"]) == (
        "app",
        "greet",
        True,
    )
    assert [entry["name"] for entry in cli("repos", "--json").json["repos"]] == ["app"]
    cli("remove", "app")
    assert cli("repos", "--json").json == {"repos": []}


def test_code_cannot_steer_the_terminal(cli, make_repo):
    cli("index", make_repo(FILES), "--no-vectors")
    assert '"[bold]hi[/bold] \\x1b]0;title\\x07"' in cli("search", "greet").stdout


def test_a_dotenv_file_in_the_current_directory_changes_nothing(cli, make_repo):
    repo = make_repo(
        FILES | {".env": b"CHROMA_API_IMPL=os.system\nCHROMA_SERVER_HTTP_PORT=x\nA=\xff\n"}
    )
    assert cli("search", "greet", "--json", cwd=repo).json["vectors"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("search", "x", "--repo", "nowhere"), "Unknown repository 'nowhere'"),
        (("search", " "), "empty"),
        (("search", "x", "--budget", "1"), "budget"),
        (("search", "x"), "No repository is indexed"),
        (("index", ".", "--name", "../up"), "no name for a repository"),
        (("remove", "nothing"), "Unknown repository"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(cli, args, cause):
    result = cli(*args, "--json", status=2)
    assert cause in result.stderr and cause in result.json["error"]["message"]
