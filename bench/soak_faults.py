"""Hurts the indexer, and checks that nothing is lost: `python -m bench.soak_faults`.

Each trial starts from a finished index of one commit and indexes a later, larger one. After the
fault the old snapshot must answer, and the next run must do only what is left and end equal to a
clean index.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

from bench.speed import locate
from bench.speed_steps import git
from codecite import Codecite, Settings
from tests.state import state_of

_NAME = "repo"
_DISK_BYTES = 64 << 20


class Trials:
    def __init__(self, folder: Path, source: Path) -> None:
        self.folder, self.repo = folder, folder / _NAME
        ignore = shutil.ignore_patterns(".git")
        shutil.copytree(source, self.repo, symlinks=True, ignore=ignore)
        git("init", "-q", repo=self.repo)
        git("add", "-f", *map(str, sorted(self.repo.rglob("*.py"))[::3]), repo=self.repo)
        git("commit", "-qm", "A part", repo=self.repo)
        git("tag", "before", repo=self.repo)
        before = self._open(folder / "before")
        before.index(self.repo, ref="before")
        self.known_name = before.snapshot(_NAME).names[0]
        del before

        clean = self._open(self.fresh_home())
        with self.start(clean.settings.home) as process:
            assert process.stderr
            marks = [time.perf_counter(), *(time.perf_counter() for _ in process.stderr)]
        self.stage_seconds = [b - a for a, b in pairwise([*marks, time.perf_counter()])]
        """How long each line of progress stands, and first the start-up."""
        self.finished = self._work_done(clean)
        alone = self._open(folder / "clean")
        alone.index(self.repo, vectors=False)
        self.expected = state_of(alone, _NAME)

    def fresh_home(self, under: Path | None = None) -> Path:
        home = Path(tempfile.mkdtemp(dir=under or self.folder))
        return Path(shutil.copytree(self.folder / "before", home, dirs_exist_ok=True))

    def start(self, home: Path) -> subprocess.Popen[bytes]:
        command = [Path(sys.executable).with_name("codecite"), "index", self.repo, "--json"]
        env = {**os.environ, "CODECITE_HOME": str(home)}
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def check_answers(self, home: Path) -> None:
        context = self._open(home).search(self.known_name, repos=_NAME, ref="before")
        assert self.known_name in context.spans[0].text, "the last good snapshot does not answer"

    def check_recovers(self, home: Path) -> str:
        cc = self._open(home)
        self.check_answers(home)
        left = [all_ - done for all_, done in zip(self.finished, self._work_done(cc), strict=True)]
        result = cc.index(self.repo)
        assert [result.parsed, result.embedded] == left, f"{left} was left, yet {result} was done"
        assert state_of(cc, _NAME) == self.expected, "the index differs from a clean one"
        assert cc.search(self.known_name, repos=_NAME).vectors, "the vectors are not back"
        return f"then parsed {result.parsed} and embedded {result.embedded}"

    @staticmethod
    def _open(home: Path) -> Codecite:
        return Codecite(Settings.load(home=home), names_only=True)

    @staticmethod
    def _work_done(cc: Codecite) -> list[int]:
        db = cc.snapshot(_NAME).db
        return [db.rows(f"SELECT count(*) FROM {table}")[0][0] for table in ("texts", "vectors")]


def killed(trials: Trials, seed: int) -> tuple[Path, str]:
    """The stages take turns, since most are too short for a random moment to hit."""
    stage = seed % len(trials.stage_seconds)
    seconds = random.Random(seed).random() * trials.stage_seconds[stage]
    while True:
        home = trials.fresh_home()
        with trials.start(home) as process:
            assert process.stderr
            lines = [b"Starting", *islice(process.stderr, stage)]
            time.sleep(seconds)
            process.kill()
        if process.returncode == -signal.SIGKILL:
            return home, f"killed {seconds:.3f} s into {lines[-1].decode().strip()!r}"
        seconds /= 2  # it had finished


def raced(trials: Trials, _: int) -> tuple[Path, str]:
    home = trials.fresh_home()
    results = [json.loads(p.communicate()[0]) for p in [trials.start(home), trials.start(home)]]
    return home, f"two at once embedded {[result['embedded'] for result in results]}"


def damaged(trials: Trials, seed: int) -> tuple[Path, str]:
    home, chance = trials.fresh_home(), random.Random(seed)
    files = sorted(file for file in home.glob("repos/*/chroma/**/*") if file.is_file())
    file = chance.choice([file for file in files if file.stat().st_size])
    data, harm = file.read_bytes(), ("deleted", "cut short", "overwritten")[seed % 3]
    at = chance.randrange(len(data))
    file.unlink()
    if harm != "deleted":
        noise = chance.randbytes(len(data) - at) if harm == "overwritten" else b""
        file.write_bytes(data[:at] + noise)
    return home, f"{file.name} {harm}"


def filled(disk: Path, trials: Trials, seed: int) -> tuple[Path, str]:
    home, free = trials.fresh_home(disk), 100_000 + 900_000 * seed % 4_000_000
    (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - free))
    process = trials.start(home)
    output, errors = process.communicate()
    assert b"Traceback" not in errors and process.returncode in (0, 1), errors.decode()
    trials.check_answers(home)
    (disk / "ballast").unlink()
    cause = json.loads(output).get("error", {"message": "it fitted"})["message"]
    return home, f"{free:,} bytes free: {cause[-70:]}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.soak_faults", description=__doc__)
    parser.add_argument("--repo", default="requests")
    parser.add_argument("--only", choices=("kill", "race", "damage", "disk"))
    parser.add_argument("--rounds", type=int, default=1, help="times as many trials")
    parser.add_argument("--own-mounts", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.own_mounts:  # the small disk is a tmpfs that only this process tree sees
        again = [sys.executable, "-m", "bench.soak_faults", "--own-mounts", *sys.argv[1:]]
        os.execvp("unshare", ["unshare", "--map-root-user", "--mount", *again])
    with tempfile.TemporaryDirectory(prefix="codecite-soak-") as scratch:
        trials, disk = Trials(Path(scratch), locate(args.repo)[1]), Path(scratch, "disk")
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={_DISK_BYTES}", "-", disk], check=True)
        faults: dict[str, tuple[Callable[[Trials, int], tuple[Path, str]], int]] = {
            "disk": (partial(filled, disk), 3),
            "damage": (damaged, 3),
            "race": (raced, 1),
            "kill": (killed, len(trials.stage_seconds)),
        }
        try:
            for name, (fault, count) in faults.items():
                for seed in range(count * args.rounds if args.only in (None, name) else 0):
                    home, what = fault(trials, seed)
                    print(f"{name} {seed}: {what}; ", end="", flush=True)
                    print(trials.check_recovers(home), flush=True)
                    shutil.rmtree(home)
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)
    print("Every trial recovered.")


if __name__ == "__main__":
    main()
