import dataclasses
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordvane_server.core.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, World! snake_case 42", "Hello World snake_case 42"),
        ("Das Essen schmeckt süß.", "Das Essen schmeckt süß"),
        ("cafe\u0301 co\u00adoperate", "café cooperate"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया"),
        ("می\u200cخواهم، بروم", "می\u200cخواهم بروم"),
        ("我 喜欢 北京。", "我 喜欢 北京"),
        ("我喜欢用Python写程序的感觉", "我喜欢用 Python 写 程 序 的 感 觉"),
        ("私はコーヒーが好き", "私 は コーヒー が 好 き"),
        ("안녕하세요, 세계", "안녕하세요 세계"),
        ("'Don’t,' said John's ''friends''", "Do n't said John 's friends"),
        ("l'eau qu'il dell'arte o'clock O'Neill", "l' eau qu' il dell' arte o'clock O'Neill"),
        ("good❤\ufe0f👩\u200d💻 © x", "good ❤ 👩 💻 x"),
    ],
)
def test_the_default_splits_any_script_as_published_vectors_do(text, expected):
    assert Tokenizer().tokens(text) == expected.split()


@pytest.mark.parametrize(
    ("tokenizer", "expected"),
    [
        (Tokenizer(lowercase=True, split_clitics=False), "it's the new york times"),
        (Tokenizer(keep_punctuation=True, split_clitics=False), "It's ' The new york ' , times !"),
        (Tokenizer(already_split=True), "It's 'The new york', times!"),
        (Tokenizer(split_clitics=False, stop_words=["the", "IT’S"]), "new york times"),
        (Tokenizer(phrases=["new_york", "york_times"]), "It 's The new_york times"),
    ],
)
def test_each_option_does_its_one_thing(tokenizer, expected):
    assert tokenizer.tokens("It's 'The new york', times!") == expected.split()


def test_it_survives_json():
    tokenizer = Tokenizer(lowercase=True, stop_words=("a",), phrases=("new_york",))
    assert Tokenizer(**json.loads(json.dumps(dataclasses.asdict(tokenizer)))) == tokenizer


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.text(st.sampled_from("an'tl ,é\u0301猫は\u200d❤") | st.characters(exclude_characters="\n")), min_size=1)
)
def test_many_lines_at_once_split_as_each_does_alone(lines):
    tokenizer = Tokenizer(lowercase=True)
    together = tokenizer.spaced("\n".join(lines)).split("\n")
    assert [line.split() for line in together] == [tokenizer.tokens(line) for line in lines]
