"""Declares commands. Nothing here imports numpy, gRPC or rich, so that help comes at once."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, TypeVar

import typer

F = TypeVar("F", bound=Callable[..., None])


@dataclass(frozen=True)
class Command:
    name: str
    run: Callable[..., None]
    examples: tuple[str, ...]

    @property
    def summary(self) -> str:
        return inspect.cleandoc(self.run.__doc__ or "").partition("\n")[0]

    @property
    def example_lines(self) -> str:
        return "Examples:\n" + "\n".join(f"  wordvane {example}" for example in self.examples)

    def app(self) -> typer.Typer:
        parameters = inspect.signature(self.run).parameters

        def invoke(**given: Any) -> None:
            with ExitStack() as stack:
                self.run(**{name: _value(name, each.annotation, given, stack) for name, each in parameters.items()})

        # Groups go last, so that help lists a command's own options first.
        ordered = sorted(parameters.values(), key=lambda each: (is_dataclass(each.annotation), each.name == "session"))
        invoke.__signature__ = inspect.Signature(list(_flattened(ordered)))  # type: ignore[attr-defined]
        # Plain help, since importing rich's would take longer than all the rest.
        app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
        app.command(
            help=inspect.cleandoc(self.run.__doc__ or ""),
            epilog=f"\b\n{self.example_lines}",
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        )(invoke)
        return app


COMMANDS: dict[str, Command] = {}


def command(name: str, *examples: str) -> Callable[[F], F]:
    """Register a command, with at least one example of what follows `wordvane`.

    Parameters are typer's. One annotated with a dataclass, such as `Session`, stands for all of its fields as options.
    """

    def register(run: F) -> F:
        COMMANDS[name] = Command(name, run, examples)
        return run

    return register


def _flattened(parameters: list[inspect.Parameter]) -> Iterator[inspect.Parameter]:
    for parameter in parameters:
        if is_dataclass(parameter.annotation):
            yield from _flattened(list(inspect.signature(parameter.annotation).parameters.values()))  # type: ignore[arg-type]
        else:
            yield parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)


def _value(name: str, annotation: Any, given: dict[str, Any], stack: ExitStack) -> Any:
    if not (isinstance(annotation, type) and is_dataclass(annotation)):
        return given[name]
    group: Any = annotation(**{each.name: _value(each.name, each.type, given, stack) for each in fields(annotation)})
    if hasattr(group, "close"):
        stack.callback(group.close)
    return group
