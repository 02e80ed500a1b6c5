import csv
import dataclasses
import sys

import numpy as np
import pytest

from tests.pictures.samples import halves, one_to_a_cell, scatter
from wordvane.errors import InvalidArgumentError, InvalidFileError
from wordvane.pictures import _saving, check_path, save

PICTURE = one_to_a_cell(["a", "b"], 2)


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


@pytest.mark.parametrize(
    ("name", "start"), [("a.HTML", b"<!doctype"), ("a.Svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.tSV", b"word\t")]
)
def test_the_suffix_picks_the_format_in_any_case(tmp_path, name, start):
    save(PICTURE, str(tmp_path / name))
    assert (tmp_path / name).read_bytes().startswith(start)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_maps_table_keeps_every_word_as_text(tmp_path):
    save(one_to_a_cell(["=1+1", 'a\t"b"\nc', "日本語", "@x"], 2), tmp_path / "a.tsv")
    assert read_table(tmp_path / "a.tsv") == [
        ["word", "row", "column"],
        ["'=1+1", "0", "0"],
        ['a\t"b"\nc', "0", "1"],
        ["日本語", "1", "0"],
        ["'@x", "1", "1"],
    ]


def test_regions_groups_and_clusters_get_columns(tmp_path):
    save(one_to_a_cell(["a", "b"], 2, groups=["en", "=de"], **halves(1, 2)), tmp_path / "a.tsv")
    assert read_table(tmp_path / "a.tsv")[::2] == [
        ["word", "row", "column", "region", "group"],
        ["b", "0", "1", "1", "'=de"],
    ]
    save(scatter(["+a"], points=np.float32([[0.1, -2]]), clusters=np.array([-1])), tmp_path / "a.tsv")
    assert read_table(tmp_path / "a.tsv") == [["label", "x", "y", "cluster"], ["'+a", "0.1", "-2.0", "-1"]]


def test_a_bad_path_is_refused_before_any_work(tmp_path, monkeypatch):
    (tmp_path / "folder.html").mkdir()
    with pytest.raises(InvalidArgumentError, match=r"\.html, \.svg, \.png or \.tsv"):
        check_path(tmp_path / "a.jpg")
    with pytest.raises(InvalidFileError, match="no folder"):
        check_path(tmp_path / "absent" / "a.html")
    with pytest.raises(InvalidFileError, match="is a folder"):
        check_path(tmp_path / "folder.html")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InvalidArgumentError, match=r"wordvane-client\[plots\]"):
        check_path(tmp_path / "a.png")
    check_path(tmp_path / "a.html")
    assert [path.name for path in tmp_path.iterdir()] == ["folder.html"]


def test_a_width_in_pixels_is_refused(tmp_path):
    with pytest.raises(InvalidArgumentError, match="inches"):
        save(PICTURE, tmp_path / "a.png", width=800)


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(picture, path):
        path.write_text("word")
        raise OSError(28, "No space left on device")

    (tmp_path / "a.tsv").write_text("old")
    monkeypatch.setattr(_saving, "write_table", fill_the_disk)
    with pytest.raises(InvalidFileError, match="No space"):
        save(PICTURE, tmp_path / "a.tsv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rows": 0}, "at least one row"),
        ({"words": ["a"]}, r"`cells` must have the shape \(1, 2\)"),
        ({"cells": np.array([[0, 0], [0, 2]])}, "outside the 1 x 2 grid"),
        ({"u_matrix": np.array([[0, np.nan]])}, "NaN"),
        ({"groups": ["en"]}, "`groups` must have 2 items"),
        ({"label_cells": True}, "needs `cell_names`"),
    ],
)
def test_content_that_does_not_fit_together_is_refused(change, message):
    with pytest.raises(InvalidArgumentError, match=message):
        dataclasses.replace(PICTURE, **change)
