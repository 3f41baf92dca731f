"""Write docs/algorithms.md from the algorithms' own help."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import headless

PAGE = headless.ROOT / "docs" / "algorithms.md"


def _kind(parameter: Any) -> str:
    if parameter.type() == "enum":
        return "; ".join(f"{index} {option}" for index, option in enumerate(parameter.options()))
    if parameter.type() == "matrix":
        return "rows of " + ", ".join(header.lower() for header in parameter.headers())
    names = {"source": "vector layer", "multilayer": "rasters", "sink": "vector or table", "boolean": "yes or no"}
    return names.get(parameter.type(), parameter.type().removesuffix("Destination"))


def _row(parameter: Any) -> str:
    default, flags = parameter.defaultValue(), parameter.flags()
    shown = f"{default:g}" if isinstance(default, float) else str(default)
    unset = default is None or default != default or shown == "NULL"
    need = ("optional" if flags & parameter.Flag.FlagOptional else "required") if unset else shown
    role = " (output)" if parameter.isDestination() else " (advanced)" if flags & parameter.Flag.FlagAdvanced else ""
    cells = [f"`{parameter.name()}`{role}", _kind(parameter), need, f"{parameter.description()}. {parameter.help()}"]
    return "| " + " | ".join(cell.replace("|", "\\|").replace("<", "&lt;") for cell in cells) + " |"


def lines() -> Iterator[str]:
    headless.start()
    from qgis.core import QgsApplication

    from covermap.workflows.definitions import definitions

    yield "# Algorithm reference\n"
    yield "`make docs` writes this page from the algorithms' help. In scripts, give a choice by its number and a table"
    yield "as one flat list, row after row. A parameter that several algorithms share is described at its first use.\n"
    yield " · ".join(f"[{definition.id}](#{definition.id})" for definition in definitions().values())
    described: dict[str, str] = {}
    for definition in definitions().values():
        algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"covermap:{definition.id}")
        yield f"\n## {definition.id}\n\n**{definition.title}**, under {definition.group.value}.\n"
        yield from (paragraph + "\n" for paragraph in definition.help)
        yield "| Parameter | Takes | Default | Meaning |\n|---|---|---|---|"
        shared: dict[str, list[str]] = {}
        for parameter in algorithm.parameterDefinitions():
            first = described.setdefault(_row(parameter), definition.id)
            if first == definition.id or parameter.name() in ("INPUT", "OUTPUT"):
                yield _row(parameter)
            else:
                shared.setdefault(first, []).append(f"`{parameter.name()}`")
        if shared:
            yield "\n" + " ".join(f"As in [{first}](#{first}): {', '.join(names)}." for first, names in shared.items())
        if numbers := [
            f"`{output.name()}`" for output in algorithm.outputDefinitions() if output.type() == "outputNumber"
        ]:
            yield f"\nIt also returns {', '.join(numbers)}."


def text() -> str:
    return "\n".join(lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
