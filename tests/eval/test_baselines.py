from codecite.eval import baselines


def test_stock_chunks_get_their_true_lines():
    function = "def same(value):\n" + "    value += 1  # é\x0c\n" * 60 + "\n\n"
    texts = {
        "a.py": function * 4,
        "b.md": "A paragraph, repeated.\r\n\r\n" * 300,
        "c.py": ")(\nx = 1\n",
        "d.txt": "",
    }
    seen = set()
    for node in baselines.split_code(texts):
        path, start, end = baselines.place_of(node)
        assert node.text in "\n".join(texts[path].split("\n")[start - 1 : end])
        assert node.text.count("\n") == end - start
        seen |= {(path, number) for number in range(start, end + 1)}
    for path, text in texts.items():
        assert {(path, n) for n, line in enumerate(text.split("\n"), 1) if line.strip()} <= seen
