"""Writes `home-0.1.0.tar.xz`: a home as that release left it, with its sources and its replies.

Run it in a checkout of the release, so that the release's code writes every file:

    PYTHONPATH=. python PATH/TO/write_home.py PATH/TO/home-0.1.0.tar.xz
"""

import gc
import json
import os
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from codecite import Codecite, Settings
from codecite.api.slack import feedback
from tests.api.server import as_command
from tests.api.shops import REMOTE, SHOP
from tests.conftest import Repo
from tests.llm_server import LlmServer
from tests.slack_server import SlackServer

# Made up, and in two parts so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "u8Jq2LmZx4Vb7Nc1Rt5Yw9Ke3Hs6Df0GaPiO"
PAYMENTS = f'def charge(amount, key="{TOKEN}"):\n    return amount, key\n'


def index(root, home):
    cc = Codecite(Settings.load(home=home))
    shop = Repo(root / "shop", SHOP)
    shop.git("remote", "add", "origin", f"{REMOTE}.git")
    shop.git("tag", "v1")
    shop.commit({"shop/payments.py": PAYMENTS})
    cc.index(shop)
    cc.index(shop, ref="v1")
    cc.graph("shop").drift()
    notes = Repo(root / "notes", {"plan.md": "# Plan\n", "salaries.md": "# Salaries\n"})
    notes.commit({".codeciteignore": "salaries.md\n"})
    for ref in (None, "main~1"):
        cc.index(notes.path.as_uri(), ref=ref, vectors=False)


def use(home):
    """Save an answer and a report, and hold a thread in Slack. Returns what was replied."""
    reply = "A price is rounded to whole cents [1]."
    with (
        LlmServer(default=reply) as llm,
        SlackServer() as slack,
        as_command(home, env=llm.env | slack.env) as server,
    ):
        question = "How is a price rounded?"
        saved = server.call("/v1/ask", question=question, repos=["shop"], save=True)["id"]
        job = server.job(server.call("/v1/reports", 202, repo="shop")["id"])
        assert job["state"] == "done", job
        slack.events_url = f"{server.url}/slack/events"
        thread = slack.mention(f"repo:shop {question}")
        slack.click(slack.answer(thread), "👍")
        slack.wait(lambda: slack.whispers)
        paths = ("/v1/repos", f"/v1/answers/{saved}", "/v1/reports/shop", f"/v1/jobs/{job['id']}")
        replies = {path: server.get(path).json() for path in paths}
    return {"replies": replies, "thread": thread, "feedback": feedback.suite(home)}


def main(archive):
    os.environ["GIT_TEMPLATE_DIR"] = ""
    with TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        index(root, root / "home")
        gc.collect()  # closes the databases
        recorded = {"root": str(root), **use(root / "home")}
        (root / "home" / "serve.log").unlink()
        for scratch in root.glob("home/repos/*/chroma/*/*.bin"):  # They hold uninitialised memory.
            if scratch.name in ("data_level0.bin", "length.bin"):
                scratch.write_bytes(bytes(scratch.stat().st_size))
        (root / "recorded.json").write_text(json.dumps(recorded))
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(root, ".")


if __name__ == "__main__":
    main(sys.argv[1])
