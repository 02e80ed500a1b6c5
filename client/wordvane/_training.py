"""Training word vectors on text, and scoring models."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from wordvane._files import FilePath
from wordvane._models import ModelInfo, model_info
from wordvane._operations import OnProgress, Operations, Progress, Steps, operation
from wordvane._records import Records
from wordvane._texts import TextLayout, Texts, text_upload
from wordvane._uploads import local_file
from wordvane._wire import build, choose, strings
from wordvane.v1 import training_pb2 as pb


@dataclass(frozen=True)
class TrainingEpoch(Progress):
    """Epoch `done` of `total` has ended."""

    words_per_second: float = 0.0
    loss: float | None = None  # this epoch's own; None where gensim cannot give it

    @property
    def epoch(self) -> int:
        return self.done


class EvaluationScore(NamedTuple):
    model: str  # the version that was measured
    test_set: str
    section: str  # empty for the whole set
    measure: str  # "accuracy" for analogies, "spearman" for word pairs
    score: float | None  # over the covered items; None when they are too few
    covered: int  # items whose words the model has
    total: int

    @property
    def coverage(self) -> float:
        return self.covered / self.total


class Evaluation(Records[EvaluationScore]):
    """Scores of whole sets and of their sections. It prints those of the whole sets."""

    def __repr__(self) -> str:
        return "\n".join(
            f"{each.model} on {each.test_set}: {each.measure} {'-' if each.score is None else f'{each.score:.4f}'}, "
            f"covering {each.coverage:.1%} of {each.total:,}"
            for each in self
            if not each.section
        )


class Training(Operations):
    @operation
    def train_model(
        self,
        name: str,
        corpus: Texts,
        *,
        dimensions: int | None = None,
        window: int | None = None,
        min_count: int | None = None,
        max_words: int | None = None,
        epochs: int | None = None,
        architecture: Literal["cbow", "skip-gram"] | None = None,
        objective: Literal["negative-sampling", "hierarchical-softmax"] | None = None,
        negatives: int | None = None,
        learning_rate: float | None = None,
        subsampling: float | None = None,
        add_context: bool | None = None,
        subwords: bool = False,
        shortest_ngram: int | None = None,
        longest_ngram: int | None = None,
        buckets: int | None = None,
        workers: int | None = None,
        seed: int | None = None,
        deterministic: bool = False,
        lowercase: bool | None = None,
        keep_punctuation: bool = False,
        already_split: bool | None = None,
        stop_words: Literal["english"] | FilePath | Iterable[str] = (),
        phrases: bool = False,
        phrase_threshold: float | None = None,
        column: str | int | None = None,
        layout: TextLayout | None = None,
        encoding: str | None = None,
        member: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        on_progress: OnProgress = None,
    ) -> Steps[ModelInfo]:
        """Learn word vectors from text, and publish them as a new version of `name`.

        `corpus` is a file, a folder or a list of files, plain or compressed, with a sentence a line or in a `column`;
        or any iterable of sentences, each a string or a list of tokens. It is read once, as it is sent.
        `stop_words` is "english", a file or a list. Unset settings suit the corpus, and the result's `settings` has
        those used. `on_progress` gets a `TrainingEpoch` after each epoch, among the plain progress.
        """
        text_format, upload = text_upload(
            corpus,
            layout=layout,
            column=column,
            encoding=encoding,
            member=member,
            header=header,
            delimiter=delimiter,
            corpus=True,
        )
        english = isinstance(stop_words, str) and stop_words.lower() == "english"
        stop_word_file = [local_file(stop_words)] if isinstance(stop_words, str | os.PathLike) and not english else []
        tokens = build(
            pb.TokenSettings,
            lowercase=lowercase,
            keep_punctuation=keep_punctuation,
            already_split=already_split,
            stop_words=() if isinstance(stop_words, str | os.PathLike) else strings(stop_words or (), "stop_words"),
            english_stop_words=english,
            phrases=phrases,
            phrase_threshold=phrase_threshold,
        )
        settings = build(
            pb.TrainingSettings,
            architecture=choose(pb.Architecture, "architecture", architecture),
            objective=choose(pb.Objective, "objective", objective),
            subwords=subwords,
            dimensions=dimensions,
            window=window,
            min_count=min_count,
            epochs=epochs,
            learning_rate=learning_rate,
            subsampling=subsampling,
            negatives=negatives,
            workers=workers,
            seed=seed,
            deterministic=deterministic,
            max_words=max_words,
            shortest_ngram=shortest_ngram,
            longest_ngram=longest_ngram,
            buckets=buckets,
            add_context=add_context,
        )
        start = build(
            pb.TrainModelStart,
            name=name,
            format=text_format,
            tokens=tokens,
            settings=settings,
            stop_word_file=bool(stop_word_file),
        )

        def on_reply(reply: pb.TrainModelResponse) -> None:
            if on_progress and reply.HasField("epoch"):
                epoch = reply.epoch
                loss = epoch.loss if epoch.HasField("loss") else None
                on_progress(TrainingEpoch("training", epoch.epoch, epoch.epochs, epoch.words_per_second, loss))

        request = pb.TrainModelRequest(start=start)
        reply = yield from self._stream(
            request, pb.TrainModelResponse, on_progress, upload=stop_word_file + upload, on_reply=on_reply
        )
        return model_info(reply.model)

    @operation
    def evaluate(
        self,
        models: str | Iterable[str],
        test_sets: FilePath | Iterable[FilePath] = (),
        *,
        most_frequent: int | None = None,
        case_sensitive: bool = False,
        encoding: str | None = None,
        on_progress: OnProgress = None,
    ) -> Steps[Evaluation]:
        """Score one model or several on files of analogies or word pairs, by default the standard English ones.

        Gives a record for each model and set, followed for analogies by one for each section. Only each model's
        `most_frequent` words (300,000 by default) take part.
        """
        start = build(
            pb.EvaluateModelsStart,
            models=[models] if isinstance(models, str) else strings(models, "models"),
            most_frequent=most_frequent,
            case_sensitive=case_sensitive,
            encoding=encoding,
        )
        upload = list(map(local_file, [test_sets] if isinstance(test_sets, str | os.PathLike) else test_sets))
        request = pb.EvaluateModelsRequest(start=start)
        reply = yield from self._stream(request, pb.EvaluateModelsResponse, on_progress, upload=upload)
        return Evaluation(map(_score, reply.evaluation.scores))


def _score(message: pb.EvaluationScore) -> EvaluationScore:
    score = message.score if message.HasField("score") else None
    return EvaluationScore(
        message.model, message.test_set, message.section, message.measure, score, message.covered, message.total
    )
