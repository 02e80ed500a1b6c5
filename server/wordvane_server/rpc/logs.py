"""Logs as one JSON object a line, on standard error. They hold no keys and no queries."""

import json
import logging
from datetime import UTC, datetime

from wordvane_server.core.errors import InvalidArgument, quoted

_LEVELS = ("debug", "info", "warning", "error")
_STANDARD_FIELDS = set(vars(logging.makeLogRecord({})))


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS and value != ""},
            "pid": record.process,
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def start_logs(level: str) -> None:
    if level.lower() not in _LEVELS:
        raise InvalidArgument(f"The log level cannot be {quoted(level)}. Choose from: {', '.join(_LEVELS)}.")
    output = logging.StreamHandler()
    output.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[output])
    logging.getLogger("wordvane_server").setLevel(level.upper())
