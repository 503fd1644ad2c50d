"""Secrets are masked by their content, wherever text comes from. Ordinary code stays readable."""

import json
import random
import string
from base64 import b64encode

import pytest

from codecite import Codecite, NotFound, Settings
from codecite.graph.history import History
from codecite.ingest.masking import MASK, mask, mask_git_output
from tests.llm_server import LlmServer

_chance = random.Random(1)


def made_up(length, letters=string.ascii_letters + string.digits):
    return "".join(_chance.choices(letters, k=length))


def key_lines():
    return [made_up(64) for _ in range(12)] + [f"{made_up(10)}=="]


def pem(lines):
    return "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *lines, "-----END RSA PRIVATE KEY-----"])


GITHUB = f"ghp_{made_up(36)}"
STRIPE = f"sk_live_{made_up(24)}"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('größe = connect("{}")  # 中文', GITHUB),
        ("connect({})", STRIPE),
        ('"text": ["done\\n{}\\n"]', STRIPE),
        ("key_id = '{}'", f"AKIA{made_up(16, string.ascii_uppercase + '234567')}"),
        ('AWS_SECRET_ACCESS_KEY = "{}"', made_up(40)),
        ('"client_secret": "{}",', f"GOCSPX-{made_up(28)}"),
        ("OpenAI('{}')", f"sk-proj-{made_up(48)}"),
        ("url = 'postgres://app:{}@db/shop'", made_up(12)),
        ('db_password = "{}"', "Tr0ub4dor&3"),
        ('SECRET_KEY: str = "{}"', made_up(50)),
        ("    token: {}", made_up(32, "0123456789abcdef")),
        ("    client-key-data: {}", b64encode(pem(key_lines()).encode()).decode()),
        ('{{"auths": {{"r.example": {{"auth": "{}"}}}}}}', b64encode(b"ci:k3Jd82Lq").decode()),
        ("curl -H 'Authorization: Bearer {}'", made_up(40)),
    ],
    ids=lambda value: value[:16],
)
def test_a_secret_is_masked_and_the_rest_of_its_line_stays(template, secret):
    assert mask(f"a\r\n{template.format(secret)}\r\nb") == f"a\r\n{template.format(MASK)}\r\nb"


@pytest.mark.parametrize("heading", [key_lines()[0], f'def pay(key="{GITHUB[:36]}'])
def test_the_heading_of_a_hunk_shows_no_part_of_a_secret(heading):
    patch = mask_git_output(f"@@ -5,2 +5,2 @@ {heading}\n-a\n+b\n".encode()).decode()
    assert heading[-20:] not in patch and patch.endswith(f"{MASK}\n-a\n+b\n")


def test_a_key_keeps_its_lines():
    assert mask(pem(key_lines())) == pem([MASK] * 13)


@pytest.mark.parametrize(
    "code",
    [
        'password = request.form["password"]',
        "token = base64Url2Token(x509v3ExtensionToken)",
        'TOKEN = os.environ.get("GITHUB_TOKEN")',
        'auth = "oauth2_sha256_v2"',
        'password = "password123"',
        "password: ${DB_PASSWORD_2024_V2}",
        'token = "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"',
        'secret = "/run/secrets/db2/k8s1"',
        '"change-password": "パスワードを変更する"',
        "postgres://user:password@localhost/db",
        "Authorization: Basic dXNlcm5hbWU6cGFzc3dvcmQ=",
        'HEAD = "-----BEGIN RSA PRIVATE KEY-----"\nkey = x509.ParsePKCS1PrivateKeyFromBytes(block.Bytes)  # then the rest of it\nTAIL = "-----END RSA PRIVATE KEY-----"',
        f'commit = "{made_up(40, "0123456789abcdef")}"',
    ],
    ids=lambda code: code[:24],
)
def test_code_that_only_names_a_secret_is_unchanged(code):
    assert mask(code) == code


@pytest.mark.parametrize(
    "path",
    "kubeconfig .kube/config .docker/config.json terraform.tfvars prod.auto.tfvars.json client_secret_1.json secrets.prod.yaml".split(),  # noqa: SIM905
)
def test_a_file_of_credentials_is_skipped_by_its_name(cc, make_repo, path):
    kept = {"secrets.example.yaml": "a: b\n", "secrets.py": "a = 1\n", "config.json": "{}\n"}
    result = cc.index(make_repo({path: "word: hunter\n", **kept}, git=False), vectors=False)
    assert [(s.path, s.reason[:6]) for s in result.skipped] == [(path, "secret")]


def test_no_model_answer_or_reader_gets_a_secret_of_a_file_or_of_the_history(home, make_repo):
    old, new = key_lines(), key_lines()
    sign = 'def sign(text):\n    key = """{}"""\n    return text + key\n'
    repo = make_repo({"a.py": sign.format(pem(old))})
    repo.commit({"a.py": sign.format(pem(old[:4] + new[4:7] + old[7:]))}, "Rotate the key")
    repo.commit({"a.py": f'def sign(text, token="{GITHUB}"):\n    return text\n'})
    output = {"output_type": "stream", "text": [f"token {STRIPE}\n"]}
    cell = {"cell_type": "code", "source": ["sign(1)\n"], "outputs": [output]}
    repo.commit({"n.ipynb": json.dumps({"cells": [cell]}, indent=1)}, f"Stop using {STRIPE}")
    with LlmServer(default="It signs [1].") as llm:
        cc = Codecite(Settings.load(**llm.settings))
        cc.index(repo, vectors=False)
        snapshot = cc.snapshot("repo")
        history = History(snapshot)
        shown = [
            cc.ask("When and why did sign change?", repos="repo"),
            cc.guide("repo").explain("sign"),
            cc.read("n.ipynb", repo="repo"),
            snapshot.symbols("a.py"),
            history.log("a.py", 1, 2),
            [history.show(commit.id) for commit in history.log()],
            llm.requests,
        ]
    assert "Stop using REDACTED" in str(shown)
    assert [s for s in (GITHUB, STRIPE, *old, *new) if s[:12] in str(shown)] == []
    assert cc.read("a.py", 1, 1, repo="repo").text == 'def sign(text, token="REDACTED"):'
    grep = cc.operations("repo", None, 4000).grep
    assert grep("REDACTED").excerpts and not grep(GITHUB[:9]).excerpts
    assert not history.search(GITHUB[:9], in_patches=True).commits, "it could be guessed by parts"
    with pytest.raises(NotFound, match="private key"):
        cc.read("a.py", repo="repo", ref="HEAD~2")


def test_a_diff_applies_beside_a_masked_line(cc, make_repo):
    repo = make_repo({"a.py": f'def pay():\n    key = "{STRIPE}"\n    return 1\n'})
    cc.index(repo, vectors=False)
    repo.write({"a.py": f'def pay():\n    key = "{STRIPE}"\n    return 2\n'})
    (change,) = cc.graph("repo").impact(patch=repo.git("diff") + "\n").changed
    assert change.name == "pay"
