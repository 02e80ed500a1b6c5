import csv

import numpy as np
import pytest

from wordvane import errors, text, word

FOOD = [
    "We cooked pasta with cheese and tomato sauce",
    "The soup needs more salt and cheese",
    "She cooked chicken soup with rice",
    "Rice and chicken taste good with sauce",
    "Bread with cheese and tomato soup",
]
SPORT = [
    "The team won the football game",
    "Our coach praised the team after a match",
    "The players lost the football match",
    "Fans cheered as the players won the game",
]
TEXTS = FOOD + SPORT
SPLIT = [0] * 5 + [1] * 4


@pytest.mark.parametrize("options", [{"clusters": 2}, {}, {"clusters": 2, "pooling": "mean", "metric": "euclidean"}])
def test_nine_sentences_split_by_topic(client, en, options):
    found = client.cluster(en, texts=TEXTS, seed=0, **options)
    assert found.labels.tolist() == SPLIT
    assert {"cheese", "sauce"} <= set(found.clusters[0].words)
    assert {"team", "football"} <= set(found.clusters[1].words)
    assert set(found.clusters[1].examples) == set(SPORT)


def test_nine_sentences_split_with_a_model_trained_on_them_alone(client, name):
    client.train_model(name, TEXTS, deterministic=True)
    assert [client.cluster(name, TEXTS, clusters=2, seed=seed).labels.tolist() for seed in range(3)] == [SPLIT] * 3


def test_the_result_equals_the_plain_recipe(client, en):
    from sklearn.metrics import silhouette_score
    from sklearn.preprocessing import normalize

    points = normalize(client.embed(en, [text(each, "sif") for each in TEXTS]))
    points = normalize(points - points.mean(axis=0))
    centroids = normalize([points[:5].mean(axis=0), points[5:].mean(axis=0)])
    found = client.cluster(en, TEXTS, clusters=2)
    np.testing.assert_allclose(found.centroids, centroids, atol=1e-5)
    assert found.inertia == pytest.approx(((points - centroids[SPLIT]) ** 2).sum(), rel=1e-4)
    assert found.silhouette == pytest.approx(silhouette_score(points, SPLIT, metric="cosine"), abs=1e-4)


def test_a_text_with_no_known_word_is_labelled_and_counted(client, en):
    found = client.cluster(en, iter(["zzyzx", *TEXTS, "", None]), clusters=2, projection="pca")
    assert found.labels.tolist() == [-1, *SPLIT, -1, -1]
    assert (found.unknown_count, found.projected.tolist()) == (3, list(range(1, 10)))
    assert "zzyzx" in found.skipped
    assert found.to_pandas().x.isna().tolist() == [True, *[False] * 9, True, True]


def test_many_texts_come_back_in_order_over_many_messages(client, en):
    found = client.cluster(en, (f"{TEXTS[number % 9]} {'…' * 30}" for number in range(45_000)), clusters=2)
    assert found.labels.tolist() == SPLIT * 5000
    assert found.texts[-1].startswith(TEXTS[-1])


def test_words_queries_and_vectors_are_items_too(client, en, tmp_path):
    words = ["cat", "dog", "horse", "zzyzx", "Red", "blue"]
    (tmp_path / "words.txt").write_text("".join(f"{each} {count}\n" for count, each in enumerate(words)))
    for given in (words, tmp_path / "words.txt", [word("cat") + word("dog"), text("a dog"), *words[2:]]):
        assert client.cluster(en, words=given, clusters=2).labels.tolist() == [0, 0, 0, -1, 1, 1]
    assert len(client.cluster(en, most_frequent=100, clusters=3).labels) == 100

    vectors = [[0, 0], [1, 0], [0, 1], [90, 90], [91, 90]]
    found = client.cluster(None, vectors=vectors, labels=list("abcde"), metric="euclidean")
    assert (found.labels.tolist(), found.clusters[1].name) == ([0, 0, 0, 1, 1], "d, e")
    np.testing.assert_allclose(found.centroids, [[1 / 3, 1 / 3], [90.5, 90]], atol=1e-4)
    assert client.cluster(None, vectors=vectors, clusters=1).labels.tolist() == [-1, 0, 0, 0, 0]


@pytest.mark.parametrize("texts", [["the cat"], ["the cat"] * 5])
def test_identical_texts_make_one_cluster(client, en, texts):
    found = client.cluster(en, texts, clusters=min(2, len(texts)))
    assert (found.labels.tolist(), found.silhouette) == ([0] * len(texts), 0)
    assert bool(found.warnings) == (len(texts) > 1)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda client: client.cluster("en", TEXTS, clusters=10), "10 clusters cannot be made from 9 items"),
        (lambda client: client.cluster("en", TEXTS, clusters=0), "Cannot make 0 clusters"),
        (lambda client: client.cluster("en", ["zzyzx", "qqq"]), "None of the 2 items has a word"),
        (lambda client: client.cluster("en", []), "no items"),
        (lambda client: client.cluster("en"), "exactly one"),
        (lambda client: client.cluster("en", TEXTS, labels=TEXTS), "labels name the rows of vectors"),
        (lambda client: client.cluster("en", TEXTS, projection="umap"), "projection cannot be 'umap'"),
        (lambda client: client.cluster("en", TEXTS).save("x.xlsx"), "End it in .csv"),
        (lambda client: client.cluster("en", TEXTS).save(None), "path cannot be None"),
        (lambda client: client.cluster(None, TEXTS), "need a model"),
        (lambda client: client.cluster(None, vectors=[[1, np.nan]]), "Row 1 holds NaN"),
        (lambda client: client.project("en", TEXTS[:2]), "at least 3 items"),
        (lambda client: client.cluster("en", TEXTS).save("x.html"), "needs a projection"),
        (lambda client: client.rank_texts("en", TEXTS, "zzyzx"), "knows no word"),
    ],
)
def test_bad_requests_are_explained(client, en, ask, message):
    with pytest.raises(errors.WordvaneError, match=message):
        ask(client)


def test_texts_are_ranked_as_a_plain_cosine_would(client, en):
    cosines = client.similarity_matrix(en, [text(each, "sif") for each in TEXTS], [text("soccer goal", "sif")])[:, 0]
    found = client.rank_texts(en, [*TEXTS, "zzyzx"], "soccer goal", limit=20)
    assert [each.position for each in found] == np.argsort(-cosines).tolist()
    np.testing.assert_allclose([each.score for each in found], np.sort(cosines)[::-1], atol=1e-5)
    assert found.unknown_count == 1
    assert {each.text for each in client.rank_texts(en, TEXTS, word("soccer"), threshold=0.45)} == set(SPORT)


def test_sentences_are_ranked_by_closeness_to_their_document(client, en):
    document = ". ".join([*FOOD, SPORT[0]]) + "."
    found = client.rank_texts(en, [document], sentences=True)
    assert found[-1].text == SPORT[0] + "."
    assert found[0].score == pytest.approx(
        client.similarity(en, text(found[0].text, "sif"), text(document, "sif")), abs=1e-5
    )


def test_an_analyst_clusters_a_spreadsheet_column(cli, en, tmp_path):
    texts = ["=cmd|' /C calc'!A0 " + FOOD[0], *TEXTS[1:], ""]
    source, labels = tmp_path / "survey.csv", tmp_path / "labels.csv"
    source.write_bytes(
        "".join(["Survey\r\nid;Answer\r\n", *(f"{n};{each}\r\n" for n, each in enumerate(texts))]).encode()
    )
    outputs = ["--out", labels, "--out", tmp_path / "plot.html", "--projector", tmp_path / "p.vectors.tsv"]
    run = cli("cluster", en, source, "--column", "answer", "-k", 2, "--projection", "pca", *outputs)
    assert "10 items in 2 clusters" in run.out
    assert "1 with no known word got the label -1" in run.err
    rows = list(csv.DictReader(labels.read_text("utf-8-sig").splitlines()))
    assert [(int(row["line"]), int(row["cluster"])) for row in rows] == list(enumerate([*SPLIT, -1], 3))
    assert rows[0]["text"] == "'" + texts[0]
    assert SPORT[1] in (tmp_path / "plot.html").read_text()
    assert np.loadtxt(tmp_path / "p.vectors.tsv").shape == (9, 300)
    metadata = [line.split("\t") for line in (tmp_path / "p.metadata.tsv").read_text().splitlines()[1:]]
    assert [(label, int(group[0])) for label, group in metadata] == list(zip(texts, SPLIT, strict=False))

    assert "also the input" in cli("cluster", en, source, "--column", 2, "--out", source).err
    assert source.read_text().startswith("Survey")


def test_a_folder_of_documents_is_clustered_projected_and_ranked(cli, en, tmp_path):
    (folder := tmp_path / "documents").mkdir()
    for number, each in enumerate(TEXTS):
        (folder / f"{number}.txt").write_text(each.replace(" ", "\n", 1))
    assert cli("cluster", en, folder, "--json", "--out", tmp_path / "out.csv").json["labels"] == SPLIT
    assert (tmp_path / "out.csv").read_text("utf-8-sig").startswith("file,line,text,cluster,cluster_name\n0.txt,1,")
    assert [each["cluster"] for each in cli("project", en, folder, "--method", "pca", "-k", 2, "--json").json] == SPLIT
    assert cli("rank", en, folder, "--query", "coach", "--json").json[0]["file"] == "6.txt"


def test_labels_go_beside_the_sheets_own_columns(cli, en, tmp_path):
    source, labels = tmp_path / "survey.csv", tmp_path / "labels.csv"
    rows = [[f"R{number}", f"{each}\nreally", "-5" if number else ""] for number, each in enumerate(TEXTS)]
    with source.open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["By", "me"], ["Key", "Why?", "=Net"], *rows[:2], [], *rows[2:]])
    run = cli("cluster", en, source, "--column", "B", "-k", 2, "--keep-columns", "--out", labels)
    assert "The first text, on line 3, is 'We cooked" in run.err
    with labels.open(encoding="utf-8-sig", newline="") as file:
        header, *written = csv.reader(file, delimiter=";")
    assert header == ["Key", "Why?", "'=Net", "cluster", "cluster_name"]
    assert [row[:4] for row in written] == [[*row, str(label)] for row, label in zip(rows, SPLIT, strict=True)]
    assert "one CSV, TSV or Excel file" in cli("cluster", en, tmp_path, "--keep-columns").err


def test_the_commands_take_a_vector_file_without_a_model(cli, tmp_path):
    (source := tmp_path / "rows.csv").write_text("name,x,y\na,1,0\nb,1,0.1\nc,0.9,0\nd,0,1\ne,0.1,1\n")
    assert cli("cluster", "--vectors", source, "-k", 2, "--json").json["labels"] == [0, 0, 0, 1, 1]
    assert [each["text"] for each in cli("project", "--vectors", source, "--method", "pca", "--json").json] == [
        *"abcde"
    ]
    found = cli("map", "--vectors", source, "--rows", 1, "--columns", 2, "--json").json
    assert found["words"] == [*"abcde"]
    assert found["cells"][0] == found["cells"][2] != found["cells"][3]
    assert "also the input" in cli("cluster", "--vectors", source, "--out", source).err
    assert "Name a model" in cli("cluster").err
    source.write_text("kind,x,y\ncat,1,0\ncat,1,0.1\ncat,1,0.2\ndog,0,1\n")
    assert "repeats labels: 'cat'" in cli("cluster", "--vectors", source).err
    np.save(matrix := tmp_path / "rows.npy", np.eye(3))
    (labels := tmp_path / "labels.txt").write_text("a\nb\nc\n")
    assert cli("map", "--vectors", matrix, "--words", labels, "--json").json["words"] == [*"abc"]
    assert len(cli("cluster", "--vectors", matrix, "--words", labels, "-k", 2, "--json").json["labels"]) == 3
    (cut := tmp_path / "cut.vec").write_text("9 2\na 1 2\nb 3 4\n")
    assert "an option of `wordvane import`" in cli("cluster", "--vectors", cut).err


def test_a_ranking_is_saved_for_a_spreadsheet(cli, en, tmp_path):
    (source := tmp_path / "texts.txt").write_text("cheese soup\n=our football team\n")
    cli("rank", en, source, "--query", "coach", "--out", tmp_path / "best.csv")
    rows = csv.DictReader((tmp_path / "best.csv").read_text("utf-8-sig").splitlines())
    assert [(row["text"], row["line"]) for row in rows] == [("'=our football team", "2"), ("cheese soup", "1")]
    assert "End it in .csv." in cli("rank", en, source, "--out", tmp_path / "best.png").err


def test_a_picture_takes_a_title(cli, en, tmp_path):
    cli("project", en, "--most-frequent", 9, "--method", "pca", "--title", "Nine words", "--out", tmp_path / "a.html")
    assert "<title>Nine words" in (tmp_path / "a.html").read_text()


def test_items_are_given_as_for_a_map(client, en, tmp_path):
    import pandas

    (tmp_path / "words.txt").write_text("cat\ndog\nred\n")
    for words in (["cat", "dog", "red"], tmp_path / "words.txt", str(tmp_path / "words.txt")):
        assert client.cluster(en, words=words, most_frequent=2).texts == ["cat", "dog"]
    assert client.cluster(None, vectors=pandas.DataFrame(np.eye(2), index=["a", "b"])).texts == ["a", "b"]
    frame = pandas.DataFrame({"id": range(9), "Answer": TEXTS})
    assert client.cluster(en, frame, column="answer").texts == TEXTS


def test_function_words_describe_no_cluster_of_texts(client, en):
    found = client.cluster(en, ["I don't know what to do", "we can't say what they do", *FOOD], clusters=2)
    assert {"know", "say"} <= set(found.clusters[1].words)
    assert not {"n't", "what", "I", "to"} & set(found.clusters[1].words)


def test_a_table_is_a_table_for_words_and_for_sentences(client, en, tmp_path):
    (table := tmp_path / "a.csv").write_text("color,pet,text\nred,cat,Cats purr. Cats sleep.\nblue,dog,Dogs bark.\n")
    assert client.cluster(en, words=table, column="pet").texts == ["cat", "dog"]
    found = client.rank_texts(en, table, sentences=True)
    assert sorted(each.text for each in found) == ["Cats purr.", "Cats sleep.", "Dogs bark."]
    (document := tmp_path / "a.txt").write_text("Dogs\nbark. Cats purr.")
    assert len(client.rank_texts(en, document, sentences=True)) == 2


def test_a_sheets_mark_for_no_answer_joins_no_cluster(client, en):
    found = client.cluster(en, [*TEXTS, "N/A", "#N/A", "n/a"], clusters=2)
    assert (found.labels.tolist(), found.texts[-1]) == ([*SPLIT, -1, -1, -1], "n/a")


@pytest.mark.parametrize(
    "command",
    [
        "map --vectors in/a.vectors.tsv --out in/a.vectors.tsv",
        "map en --words in/a.metadata.tsv --out in/../in/a.metadata.tsv",
        "map en --texts in --out in/a.metadata.tsv",
        "cluster --vectors in/a.vectors.tsv --projector in/a.vectors.tsv",
        "project en --words in/a.metadata.tsv --projector in/a.vectors.tsv",
        "rank en in --out in/a.csv",
        "export en in/a.csv --words in/a.csv",
    ],
)
def test_no_command_writes_over_what_it_reads(cli, en, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    files = [tmp_path / "in" / name for name in ("a.vectors.tsv", "a.metadata.tsv", "a.csv")]
    for file in files:
        file.write_text("cat\t1\t0\ndog\t1\t1\ncar\t0\t1\n")
    assert "is also the input" in cli(*command.split()).err
    assert all(file.read_text().startswith("cat\t1\t0\n") for file in files)
