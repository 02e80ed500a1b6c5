"""ModelService: training vectors on text, and scoring models."""

from dataclasses import asdict, replace

from wordvane.v1 import training_pb2 as pb
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.evaluation import EvaluationSettings
from wordvane_server.core.progress import Progress
from wordvane_server.core.training.network import Epoch
from wordvane_server.core.training.settings import TokenSettings, TrainingSettings
from wordvane_server.jobs import training as jobs
from wordvane_server.rpc.access import Access
from wordvane_server.rpc.models import model_info
from wordvane_server.rpc.queries import given
from wordvane_server.rpc.routing import handler
from wordvane_server.rpc.stream import Stream
from wordvane_server.rpc.texts import read_text_format


@handler(Access.WRITE)
async def train_model(request: pb.TrainModelRequest, call: Stream) -> pb.TrainModelResponse:
    start = request.start
    name = call.will_store("model", start.name)
    text_format = read_text_format(start.format)
    tokens = replace(TokenSettings(**given(start.tokens)), stop_words=tuple(start.tokens.stop_words))
    settings = TrainingSettings(**given(start.settings))
    settings.check(call.limits)

    upload = await call.receive()
    files = upload.files[start.stop_word_file :]
    if upload.rows or not files:
        raise InvalidArgument("Training needs a corpus. Upload at least one file of text, and no rows.")
    stop_word_file = upload.files[0] if start.stop_word_file else None
    call.describe_progress(_epoch_reply)
    summary = await call.run(jobs.train_model, name, files, stop_word_file, text_format, tokens, settings)
    return pb.TrainModelResponse(model=model_info(summary))


def _epoch_reply(event: Progress) -> pb.TrainModelResponse | None:
    if not isinstance(event, Epoch):
        return None
    return pb.TrainModelResponse(
        epoch=pb.TrainingEpoch(
            epoch=event.done, epochs=event.total, words_per_second=event.words_per_second, loss=event.loss
        )
    )


@handler(Access.READ)
async def evaluate_models(request: pb.EvaluateModelsRequest, call: Stream) -> pb.EvaluateModelsResponse:
    start = request.start
    if not start.models:
        raise InvalidArgument("There is no model to evaluate. Name at least one.")
    call.limits.check("max_batch_size", len(start.models), "models in one evaluation")
    settings = EvaluationSettings(**given(start, ["most_frequent", "case_sensitive"]))
    references = list(dict.fromkeys([(await call.model(model)).reference for model in start.models]))

    upload = await call.receive()
    if upload.rows:
        raise InvalidArgument("A test set is a file of analogies or of word pairs. Upload files, not rows.")
    scores = await call.run(jobs.evaluate_models, references, upload.files, start.encoding or None, settings)
    messages = [pb.EvaluationScore(model=reference, **asdict(score)) for reference, score in scores]
    return pb.EvaluateModelsResponse(evaluation=pb.Evaluation(scores=messages))
