import re


def test_a_page_in_chinese_cites_the_same_lines(shop):
    english, chinese = shop.explain(), shop.explain(lang="zh")
    assert chinese.citations == english.citations
    assert all(re.search("[\u4e00-\u9fff]", section.title) for section in chinese.sections)
