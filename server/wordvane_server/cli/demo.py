"""Commands that show Wordvane on its own sample of real vectors."""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wordvane_server import embedded
from wordvane_server.cli.commands import command
from wordvane_server.cli.maps import describe_epoch
from wordvane_server.cli.models import show_published
from wordvane_server.cli.output import print_table, progress_bar
from wordvane_server.cli.session import Session

HEADING = "Try it"

_NEXT = """
Try next:
  {0} sample en                     keep these vectors as the model "en"
  {0} near en ocean                 then look up words,
  {0} spectrum en hot cold          explore them,
  {0} cluster en texts.txt          or cluster your own texts
  {0} import mine FILE              load word2vec, GloVe, fastText, CSV or Parquet
  {0} serve                         answer other programs on 127.0.0.1:50051"""


@command("demo", "demo")
def demo(out: Annotated[Path, Option(help="Where to write the map.")] = Path("wordvane-demo.html")) -> None:
    """Look up some words and draw a map, offline, in a few seconds."""
    from wordvane import word
    from wordvane_server.sample import load_sample

    with tempfile.TemporaryDirectory() as folder, embedded(folder) as client:
        with progress_bar() as on_progress:
            model = client.create_model("sample", *load_sample(), on_progress=on_progress)
        print(f"Started a server with {model.word_count:,} English words of {model.dimensions} dimensions.\n")
        nearest = [(each, client.neighbors("sample", each, limit=6).words) for each in ("coffee", "guitar", "happy")]
        print_table(["word", "its nearest neighbours"], nearest)
        (answer,) = client.neighbors("sample", word("king") - word("man") + word("woman"), limit=1)
        print(f"\nking - man + woman = {answer.word} ({answer.score:.2f})\n")

        start = time.perf_counter()
        with progress_bar(describe_epoch) as on_progress:
            words = client.words("sample", offset=500, limit=3000)  # the first are mostly "the" and "of"
            word_map = client.train_map(
                "sample", words=words, rows=34, columns=42, shape="hexagonal", seed=1, on_progress=on_progress
            )
        print(f"Trained a map of 3,000 words in {time.perf_counter() - start:.1f} s.")
        word_map.save(out, title="3,000 common English words")
    print(f"Open it in a browser: {out.resolve().as_uri()}")
    on_path = shutil.which("wordvane") or not sys.argv[0].endswith("wordvane")
    print(_NEXT.format("wordvane" if on_path else sys.argv[0]))


@command("sample", "sample en")
def sample(session: Session, name: Annotated[str, Argument(help="The model's name.")] = "sample") -> None:
    """Store the demo's few thousand English words as a model."""
    from wordvane_server.sample import load_sample

    with progress_bar() as on_progress:
        model = session.client.create_model(name, *load_sample(), on_progress=on_progress)
    show_published(session, model)
