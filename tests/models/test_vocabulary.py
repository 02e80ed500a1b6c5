import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordvane._wire import matrix_array, matrix_message, unpacked, vector_message
from wordvane_server.core.vocabulary import Vocabulary


@given(st.lists(st.text(), unique=True), st.text(max_size=2))
def test_it_behaves_as_a_list_and_a_dict_would(words, prefix):
    vocabulary = Vocabulary.of(words)
    assert list(vocabulary) == vocabulary.at(np.arange(len(words))) == words
    assert vocabulary.find_all(words).tolist() == list(range(len(words)))
    assert vocabulary.at(vocabulary.starting_with(prefix)) == [word for word in words if word.startswith(prefix)]


@pytest.mark.parametrize(
    ("asked", "key"),
    [
        ("Apple", "Apple"),
        ("APPLE", "apple"),
        (unicodedata.normalize("NFD", "Café"), "Café"),
        ("CAFÉ", "café"),
        ("maße", "Maße"),
        ("STRASSE", "Straße"),
        ("cafe", None),
    ],
)
def test_the_exact_key_comes_first_then_the_normal_form_then_the_case(asked, key):
    vocabulary = Vocabulary.of(["apple", "Apple", "café", "Café", "Masse", "Maße", "Straße"])
    row = vocabulary.find(asked)
    assert (None if row is None else vocabulary[row]) == key


def test_suggestions_are_the_closest_and_then_the_most_frequent():
    assert Vocabulary.of(["kind", "ring", "king", "sing", "ocean"]).suggest("kign") == ["king"]
    assert Vocabulary.of(["kind", "ring", "king", "ocean"]).suggest("kin") == ["kind", "king"]


@pytest.mark.parametrize("count", [0, 1, 31, 32, 4095, 4096, 524_287, 524_288])
def test_packed_floats_equal_protobufs_own_reading(count):
    values = np.random.default_rng(count).normal(size=count).astype(np.float32)
    np.testing.assert_array_equal(unpacked(vector_message(values)), values)
    assert vector_message(values).values[-3:] == values[-3:].tolist()
    np.testing.assert_array_equal(matrix_array(matrix_message(values[:, None])), values[:, None])
