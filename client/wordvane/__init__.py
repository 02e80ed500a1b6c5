"""The Python client of Wordvane, a gRPC service for word vectors."""

from wordvane._client import AsyncClient as AsyncClient
from wordvane._client import Client as Client
from wordvane._models import AliasMove as AliasMove
from wordvane._models import ModelInfo as ModelInfo
from wordvane._models import Verdict as Verdict
from wordvane._operations import Progress as Progress
from wordvane._query import Query as Query
from wordvane._query import QueryLike as QueryLike
from wordvane._query import text as text
from wordvane._query import vector as vector
from wordvane._query import word as word
from wordvane._records import Records as Records
from wordvane._search import Neighbor as Neighbor
from wordvane._search import Neighbors as Neighbors
from wordvane._search import Reading as Reading
from wordvane._training import EvaluationScore as EvaluationScore
from wordvane._training import TrainingEpoch as TrainingEpoch
from wordvane._transfer import Export as Export
from wordvane._transfer import ImportedModel as ImportedModel
from wordvane._transfer import Repair as Repair
from wordvane._vectors import Comparison as Comparison
from wordvane._vectors import Embeddings as Embeddings
from wordvane.errors import WordvaneError as WordvaneError
