"""Lists of tasks, as people save them."""

import pytest

from fleet.backlog import lists
from fleet.system.errors import Misuse


def goals(text):
    return [item["terms"]["goal"] for item in lists.read(text, "TODO")]


@pytest.mark.parametrize(
    "text",
    [
        "- one\n- two\n",
        "# Tonight\n\nSome words.\n\n* [ ] one\n* [x] old\n\n## More\n+ [ ] two",
        "1. one\r\n2) two\r\n",
        "- one\r- [X] old\r- two\r",
        "    - one\n    - two\n",
        "\t- one  \n\n\n\t- two\t\n",
        "• one\n•\ttwo\n",
        "-[ ] one\n-[x] old\n- [] two\n",
        "[ ] one\n[x] old\n[ ] two\n",
        "☐ one\n☑ old\n- ☐ two\n",
        "-\xa0one\n-two\n",
        "---\ntags:\n- a\n- b\n---\n- one\n- two\n",
        "- one\n<!--\n- not yet\n-->\n- two\n",
        "- one\n\n```\n- code\n```\n\n---\n\n- two\n- [ ]\n-\n",
        "- one\n- ~~old~~\n- [-] called off\n- [ x ] old\n- [x] old\n  with a note\n  - and a part\n- two\n",
        "# A\n\n- one\n\n# B\n\n\t- two\n",
        "- [x] old\n  - [ ] one\n  - a note\n- [ ] ~~old~~ as it is done\n- two\n</details>\n",
        "- [ ] one\n## Notes\n- never touch billing\n- [ ] two\n## Done:\n- old\n",
        "\x1b[32m- one\x1b[0m\n- two\n",
        "Backend:\n- one\nFrontend:\n- two\n",
        '{"goal": "one"}\r\n\r\n{"goal": "two", "name": null}',
    ],
)
def test_a_list_gives_the_same_tasks_however_it_is_written(text):
    assert goals(text) == ["one", "two"]


def test_an_item_has_all_that_is_indented_under_it():
    text = "- [ ] Add paging\n  to the orders\n  - [ ] by date\n  - [x] by id\n\n  ```\n  -v\n  ```\n"
    text += "- [docs](a.md) are old\n"
    assert goals(text) == ["Add paging\nto the orders\n- [ ] by date\n```\n-v\n```", "[docs](a.md) are old"]


def test_json_lines_have_the_options_names():
    line = '{"goal": "g", "name": "n", "check": "c", "after": ["a"], "may-change": "t", "priority": "2", "retries": 0}'
    terms = {"goal": "g", "checks": ["c"], "may_change": ["t"], "retries": 0}
    assert lists.read(line, "-") == [{"terms": terms, "name": "n", "after": ["a"], "priority": 2}]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("one\ntwo\n", "holds no list"),
        ('{"goal": "a"}\n{"gaol": "b"}', "line 2: 'gaol' is none of"),
        ('{"name": "a"}', "line 1: it has no goal"),
        ('{\n  "goal": "a"\n}', "line 1 is not one whole JSON object"),
        ('[{"goal": "a"}]', "jq -c"),
        ('{"goal": "a", "priority": "high"}', "priority cannot be 'high'"),
        ('{"goal": "a", "after": [1]}', "after is neither"),
        ('{"goal": "a", "at": "01/02"}', "ambiguous"),
        ("-\0 \0a\0", "not UTF-8"),
        ("- a\n" * 2001, "the limit is 2,000"),
        ("- " + "a" * (1 << 20), "limit of 1 MB"),
    ],
    ids=range(11),
)
def test_a_list_that_cannot_be_read_is_refused_with_the_cause(text, said):
    with pytest.raises(Misuse, match=said):
        goals(text)


def test_an_item_is_the_same_once_a_part_of_it_is_ticked():
    before, after = (lists.read(f"- [ ] Backend\n  - [{mark}] one\n  - [ ] two\n", "TODO")[0] for mark in " x")
    assert before["known_by"] == after["known_by"]
