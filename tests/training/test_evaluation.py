import numpy as np
import pytest

from wordvane_server.core.errors import InvalidFile
from wordvane_server.core.evaluation import Analogies, EvaluationSettings, WordPairs, evaluate
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import finish
from wordvane_server.core.space import Space
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.evaluation_sets import read_test_set, standard_files


def read(tmp_path, text):
    (tmp_path / "mine.txt").write_text(text)
    return read_test_set(UserFile("mine.txt", tmp_path / "mine.txt"), Limits())


@pytest.mark.parametrize("case_sensitive", [False, True])
def test_scores_equal_gensims(tmp_path, case_sensitive):
    from gensim.models import KeyedVectors

    # Word n_k is stem n plus ending k, with noise; some words come in a second letter case too.
    random = np.random.default_rng(0)
    stems, endings = random.normal(size=(400, 1, 12)), random.normal(size=(3, 12))
    vectors = np.tile((stems + endings).reshape(-1, 12), (2, 1))[:1500] + random.normal(0, 0.35, (1500, 12))
    words = [f"{case}{n}_{k}" for case in "wW" for n in range(400) for k in range(3)][:1500]
    order = random.permutation(1500)
    words, vectors = [words[row] for row in order], vectors[order].astype(np.float32)
    peer = KeyedVectors(12)
    peer.add_vectors(words, vectors)
    space, settings = Space.of(words, vectors), EvaluationSettings(1300, case_sensitive)
    options = {"restrict_vocab": 1300, "case_insensitive": not case_sensitive}

    lines = []
    for k in (1, 2):
        lines += [
            f": ending {k}",
            *(f"w{a}_0 w{a}_{k} w{c}_0 w{c}_{k}" for a, c in random.integers(150, size=(300, 2))),
        ]
    total, *sections = finish(evaluate(space, read(tmp_path, "\n".join(lines)), settings))
    accuracy, expected = peer.evaluate_word_analogies(str(tmp_path / "mine.txt"), **options)
    assert 0.2 < total.score == accuracy < 0.9
    for section, wanted in zip(sections, expected[:-1], strict=True):
        asked = len(wanted["correct"]) + len(wanted["incorrect"])
        assert (section.section, section.covered, section.total) == (wanted["section"], asked, 300)
        assert section.score == len(wanted["correct"]) / asked

    lines = [f"w{n}_0\tw{n + n % 2}_1\t{random.integers(5) - 3 * (n % 2)}" for n in range(200)]
    (pairs,) = finish(evaluate(space, read(tmp_path, "\n".join(lines)), settings))
    _, spearman, missing = peer.evaluate_word_pairs(str(tmp_path / "mine.txt"), **options)
    assert pairs.score == pytest.approx(spearman.statistic)
    assert pairs.covered / pairs.total == pytest.approx(1 - missing / 100)


def test_the_standard_sets_are_read_whole_and_give_no_score_without_coverage():
    space = Space.of(["x", "y"], np.eye(2, dtype=np.float32))
    sets = [read_test_set(file, Limits()) for file in standard_files()]
    scores = [finish(evaluate(space, test_set, EvaluationSettings()))[0] for test_set in sets]
    assert [(score.total, score.covered, score.score) for score in scores] == [(n, 0, None) for n in (19544, 353, 999)]


@pytest.mark.parametrize(
    "text",
    [
        "a b 1,5\nc d 2\ne f 3\n",
        "Ratings;;\nWord 1;Word 2;Mean\na;b;1,5\n\nc;d;2\ne;f;3\n",
        "id\tw1\tw2\tPOS\tscore\tsd\n1\ta\tb\tN\t1.5\t9\n2\tc\td\tN\t2\t9\n3\te\tf\tV\t3\t9\n",
        "1.5,a,b\n2,c,d\n3,e,f\n",
    ],
)
def test_word_pairs_read_the_same_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, text) == WordPairs("mine", [("a", "b"), ("c", "d"), ("e", "f")], [1.5, 2, 3])


@pytest.mark.parametrize("text", [": s\nw x y z\nz y x w\n", "Mine\na,b,c,d\n: s,,,\nw,x,y,z\nz,y,x,w\n"])
def test_analogies_read_the_same_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, text) == Analogies("mine", [list("wxyz"), list("zyxw")], ["s", "s"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no analogies or word pairs"),
        ("w x y z\ne f g\n", "line 2: expected four words"),
        ("w1,w2,score\na,b,n/a\nc,d,2\ne,f,3\n", "line 2: expected two words and a rating"),
        ("a,b,1\nc,d,2\nTotal,,3\n", "line 3: expected two words and a rating"),
        ("a b 1\nc d 2\ne f high\n", "line 3: expected two words and a rating"),
    ],
)
def test_a_bad_test_set_names_the_line(tmp_path, text, message):
    with pytest.raises(InvalidFile, match=message):
        read(tmp_path, text)
