import pytest

from codecite.lookup.frames import split_frames
from tests.lookup.conftest import cited, pins


@pytest.mark.parametrize(
    ("text", "frames"),
    [
        (
            'File "/a b/x.py", line 1, in <module>\n f()\n ^^^\n File "C:\\y.py", line 2, in f',
            [("C:/y.py", 2, "f"), ("/a b/x.py", 1, None)],
        ),
        (
            '[rank0]:   File "x.py", line 1, in f File "y.py", line 2, in g',
            [("y.py", 2, "g"), ("x.py", 1, "f")],
        ),
        ("t/x.py:4: in test_a\n    f()\ny.py:2: in f", [("y.py", 2, "f"), ("t/x.py", 4, "test_a")]),
        ("File ~/x.py:4, in A.f(self)", [("~/x.py", 4, "f")]),
        (
            "    at async A.send (/my app/x.js:3:9)\n    at file:///app/y.mjs:7:1",
            [("/my app/x.js", 3, "send"), ("file:///app/y.mjs", 7, None)],
        ),
        ("    at /y.js:7:1\n    at send (/x.js:3:9)", [("/y.js", 7, None), ("/x.js", 3, "send")]),
        ("send@http://h.test:80/x.js:3:9", [("http://h.test:80/x.js", 3, "send")]),
        (
            "goroutine 1 [running]:\nh.test/a/b.(*T).Run.func1({0x1, 0x2})\n\t/b/t.go:12 +0x1d\n"
            "main.main()\n\t/main.go:5",
            [("/b/t.go", 12, "Run"), ("/main.go", 5, "main")],
        ),
        ("\tat app//com.shop.Cart$Item.add(Cart.java:12)", [("com/shop/Cart.java", 12, "add")]),
        ("thread 'main' panicked at src/lib.rs:4:5:\nboom", [("src/lib.rs", 4, None)]),
        (
            "   3: a::B<T>::run::h0123456789abcdef\n      at ./src/b.rs:4:5",
            [("./src/b.rs", 4, "run")],
        ),
        (
            "#1  0x00007f in db::Table::Get (this=0x1, k=...) at db/t.cc:12",
            [("db/t.cc", 12, "Get")],
        ),
        ("#0  Get (this=0x1)\n    at db/t.cc:12", [("db/t.cc", 12, "Get")]),
        ("    #2 0x4f in db::Put(int, char) /src/db.cc:3:4", [("/src/db.cc", 3, "Put")]),
    ],
)
def test_each_runtimes_frames_are_read_innermost_first(text, frames):
    found, rest = split_frames(f"why?\n{text}\nBoom: bad")
    assert [(frame.path, frame.line, frame.function) for frame in found] == frames
    assert "why?" in rest and "Boom: bad" in rest and frames[0][0] not in rest


def test_prose_has_no_frames():
    assert split_frames("look at grid.py:15 please") == ([], "look at grid.py:15 please")


def test_another_machines_frames_are_mapped_though_their_lines_drifted(ask):
    analysis = ask(
        "it dies\nTraceback (most recent call last):\n"
        '  File "/scratch/run.py", line 3, in <module>\n'
        '  File "/env/site-packages/mesh/trainer.py", line 61, in start_training\n'
        '  File "/env/site-packages/mesh/ties.py", line 44, in tie_weights\n'
        "    assert len(replicas) == 1\nAssertionError"
    )
    (finding,) = analysis.findings
    assert cited(finding) == ["ties.py:6", "trainer.py:8"]
    assert "line 44 in the traceback" in finding.facts[0].text and "2 of 3" in finding.title
    assert pins(analysis) == [("ties.py", 4, 6), ("grid.py", 13, 15), ("trainer.py", 5, 8)]
    assert analysis.text.split() == ["it", "dies", "AssertionError"]


def test_a_frame_of_built_javascript_finds_its_source(ask):
    analysis = ask("Error\n    at sendJob (/srv/dist/client.js:3:11)")
    assert cited(analysis.findings[0]) == ["client.ts:1"]
    assert "does not fit this version" in analysis.findings[0].facts[0].text


@pytest.mark.parametrize(
    "frame",
    [
        '"/env/site-packages/other/trainer.py", line 6, in start_training',
        '"/usr/lib/python3.11/loading.py", line 4, in load_state',
        '"/home/me/trainer.py", line 6, in mine',
    ],
)
def test_another_projects_file_of_the_same_name_is_not_mapped(ask, frame):
    analysis = ask(f"File {frame}")
    assert not analysis.pinned and "No frame" in analysis.warnings[0]
