import csv
import random
import re
import zipfile
from datetime import datetime

import pytest
from openpyxl import Workbook

from wordvane_server.core.errors import InvalidFile, LimitExceeded
from wordvane_server.core.limits import Limits
from wordvane_server.formats.analogy_questions import read_questions
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.evaluation_sets import read_test_set
from wordvane_server.formats.texts import TextFormat, TextReader
from wordvane_server.formats.word_lists import read_word_list


@pytest.fixture
def workbook(tmp_path):
    """Each keyword is a sheet's title and its rows. The first sheet is empty, and "Hidden" is hidden."""

    def save(**sheets):
        book = Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def texts_of(path, **options):
    reader = TextReader([UserFile(path.name, path)], TextFormat(**options), Limits())
    return [(text.line, text.content) for text in reader]


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, change(name, data))
    return path


def test_texts_come_with_their_row_numbers(workbook):
    rows = [[], ["Survey"], ["id", "Answer"], [1, 'said "no"\nthen\tleft'], [], [2, None], [3, "café_x000D_"], [4, 7]]
    path = workbook(Hidden=[["other"]], Answers=rows)
    expected = [(4, 'said "no" then left'), (6, ""), (7, "café"), (8, "7")]
    assert texts_of(path, column="answer") == texts_of(path, column="B", encoding="cp1252") == expected


def test_separators_inside_a_lone_column_stay_text(workbook):
    rows = [["one, two"], ["three, four"], ['"five", six']]
    assert [text for _, text in texts_of(workbook(Answers=rows))] == [cell for (cell,) in rows]


def test_several_sheets_need_a_choice(workbook):
    path = workbook(May=[["rain"]], June=[["sun"]])
    with pytest.raises(InvalidFile, match=r"sheets: 'May', 'June'.*--member"):
        texts_of(path)
    assert texts_of(path, member="June") == [(1, "sun")]
    with pytest.raises(InvalidFile, match="sheets: 'May', 'June'"):
        texts_of(path.rename(path.with_name("download")))
    with pytest.raises(InvalidFile, match="workbook is empty"):
        texts_of(workbook())


def test_a_wrong_stated_size_loses_no_row(workbook):
    path = rewritten(workbook(Answers=[["a"], ["b"], ["c"]]), lambda _, data: data.replace(b'"A1:A3"', b'"A1:A2"'))
    assert texts_of(path) == [(1, "a"), (2, "b"), (3, "c")]


def test_a_word_list_and_vectors_are_read(workbook, client, name):
    path = workbook(Words=[["Word", "x", "y"], ['5"', 0.1, 2], ["new york", -3, 1e-9], [True, 1, 1]])
    words = ['5"', "new york", "TRUE"]
    assert read_word_list(UserFile(path.name, path), Limits()) == words
    client.import_model(name, path)
    assert list(client.words(name)) == words
    assert client.embed(name, words).ravel().tolist() == pytest.approx([0.1, 2, -3, 1e-9, 1, 1])


@pytest.mark.parametrize("part", ["[Content_Types].xml", "docProps/app.xml"])
def test_another_office_document_or_the_remains_of_a_workbook_is_refused(tmp_path, part):
    with zipfile.ZipFile(path := tmp_path / "book.xlsx", "w") as archive:
        archive.writestr(part, "<Properties/>")
    with pytest.raises(InvalidFile, match="office document"):
        texts_of(path)


def test_clusters_go_beside_a_workbooks_columns(workbook, cli, en, tmp_path):
    day, answers = (
        datetime(2020, 5, 17),
        ["cheese soup", "rice soup", "bread and cheese", "the team", "a football team"],
    )
    path = workbook(Answers=[["Day", "Answer"], *([day, each] for each in answers)])
    run = cli("cluster", en, path, "--column", "answer", "-k", 2, "--keep-columns", "--out", tmp_path / "out.csv")
    assert run.status == 0, run.err
    _, *rows = csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row[:3] for row in rows] == [["2020-05-17", *each] for each in zip(answers, "00011", strict=True)]


@pytest.mark.parametrize("part", ["xl/workbook.xml", "xl/worksheets/sheet2.xml", "[Content_Types].xml"])
def test_a_cut_part_is_refused(workbook, part):
    path = workbook(Answers=[[f"row {number}"] for number in range(50)])
    with pytest.raises(InvalidFile, match="cannot be read as a workbook"):
        texts_of(rewritten(path, lambda name, data: data[: len(data) // 2] if name == part else data))


def test_changed_bytes_give_texts_or_a_clear_error(workbook):
    path, chance, refused = workbook(Answers=[["text", "n"], ["rain", 1]]), random.Random(0), 0
    whole = path.read_bytes()
    for _ in range(100):
        data = bytearray(whole)
        data[chance.randrange(4, len(data))] ^= 1 << chance.randrange(8)
        path.write_bytes(data)
        try:
            assert texts_of(path) == [(2, "rain")]
        except (InvalidFile, LimitExceeded):
            refused += 1
    assert refused > 20


def test_a_formula_gives_its_result_only_once_it_was_calculated(workbook):
    path = workbook(Answers=[[7], ["=1+1"]])
    with pytest.raises(InvalidFile, match="cell A2: the formula has never been calculated"):
        texts_of(path)

    def calculate(_, data):
        return re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", data).replace(b'fullCalcOnLoad="1"', b"")

    assert texts_of(rewritten(path, calculate)) == [(1, "7"), (2, "2")]


def test_leading_zeros_and_quotes_are_as_the_sheet_shows_them(tmp_path):
    book = Workbook()
    book.active["A1"], book.active["A2"] = 501, 'a "b", c'
    book.active["A1"].number_format = "00000"
    book.save(tmp_path / "book.xlsx")
    assert texts_of(tmp_path / "book.xlsx", layout="lines") == [(1, "00501"), (2, 'a "b", c')]


def test_error_cells_are_no_texts(workbook, client, en):
    path = workbook(Answers=[["#VALUE!"], ["good value"], ["#NAME?"]])
    assert [each.text for each in client.rank_texts(en, path, "value")] == ["good value"]


def test_a_packed_or_old_workbook_is_not_blamed_on_its_encoding(workbook, tmp_path):
    with zipfile.ZipFile(tmp_path / "packed.zip", "w") as archive:
        archive.write(workbook(Answers=[["rain"]]), "book.xlsx")
    (tmp_path / "old.xls").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600))
    for name in ("packed.zip", "old.xls"):
        with pytest.raises(InvalidFile, match="Unpack it, or save it as"):
            texts_of(tmp_path / name)


def test_a_table_may_start_in_any_column(workbook):
    def moved(*rows):
        path = workbook(Table=[["A title"], *([None, None, *row] for row in rows)])
        return UserFile(path.name, path), Limits()

    assert read_word_list(*moved(["Word"], ["cat"], ["dog"])) == ["cat", "dog"]
    assert read_word_list(*moved(["cat", 3], ["dog", 2])) == ["cat", "dog"]
    assert read_questions(*moved(["a", "b", "c"], ["man", "king", "woman"])) == [["man", "king", "woman"]]
    found = read_test_set(*moved(["king", "queen", 8.5], ["cat", "car", 1]))
    assert (found.name, found.pairs) == ("book", [("king", "queen"), ("cat", "car")])
