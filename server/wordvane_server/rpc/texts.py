"""From the message that describes files of texts to the readers' own settings."""

from wordvane.v1 import texts_pb2 as pb
from wordvane_server.formats.texts import TextFormat
from wordvane_server.rpc.queries import given


def read_text_format(message: pb.TextFormat) -> TextFormat:
    return TextFormat(**given(message))
