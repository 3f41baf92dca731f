"""The list of classes that a user keeps while training or labelling."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...core import limits
from ...core.colours import colours_for
from ...core.errors import CovermapError
from ...core.labels import label_key, label_text
from ...core.legend import as_code, is_blank, name_key
from ...core.refine.anderson import anderson_classes

KEYS = "1234567890qwertyuiopasdfghjklzxcvbnm"  # of the classes in order, row by row of the keyboard


@dataclass(frozen=True)
class ListedClass:
    """A class, which may have no example yet."""

    value: object  # what the class field holds: a name or a code
    name: str
    colour: str  # '#rrggbb'


def index_of(classes: Sequence[ListedClass], label: object) -> int | None:
    """The position of the class that a field's value stands for, in any spelling; None if there is none."""
    key = label_key(label)
    return next((index for index, entry in enumerate(classes) if label_key(entry.value) == key), None)


def in_order_of(model: Sequence[ListedClass], classes: Sequence[ListedClass]) -> list[ListedClass]:
    """`classes` in the order that their names have in `model`, so that each keeps its key. The others follow."""
    places = {name_key(entry.name): place for place, entry in enumerate(model)}
    return sorted(classes, key=lambda entry: places.get(name_key(entry.name), len(model)))


def with_labels(classes: Sequence[ListedClass], labels: Iterable[object]) -> list[ListedClass]:
    """The classes, followed by one for each label that they lack, in sorted order."""
    known = {label_key(entry.value) for entry in classes}
    found = {label_key(label): label for label in labels if not is_blank(label)}
    new = [found[key] for key in sorted(found.keys() - known, key=lambda key: (isinstance(key, str), key))]
    limits.require_at_most(len(known) + len(new), limits.CLASSES, "classes", "Choose the field that holds the class.")
    names = [label_text(label) for label in new]
    colours = colours_for([entry.name for entry in classes] + names)[len(classes) :]
    return [*classes, *map(ListedClass, new, names, colours)]


def with_class(classes: Sequence[ListedClass], name: str, is_coded: bool, colour: str = "") -> list[ListedClass]:
    """The classes and a new one. Where the class field holds codes, it takes the one after the highest."""
    name = _checked_name(classes, name, is_coded)
    next_code = max((as_code(entry.value) or 0 for entry in classes), default=0) + 1
    colour = colour or colours_for([*(entry.name for entry in classes), name])[-1]
    return [*classes, ListedClass(next_code if is_coded else name, name, colour)]


def with_anderson(classes: Sequence[ListedClass], is_coded: bool) -> list[ListedClass]:
    """The classes, and those of Anderson's nine Level I classes that they lack."""
    names = {name_key(entry.name) for entry in classes}
    for code, entry in anderson_classes().items():
        if code < 10 and entry.key not in names:
            classes = with_class(classes, entry.name, is_coded, entry.colour)
    return list(classes)


def renamed(classes: Sequence[ListedClass], index: int, name: str, is_coded: bool) -> ListedClass:
    """The class at `index` under another name. A code stays as it is."""
    name = _checked_name([*classes[:index], *classes[index + 1 :]], name, is_coded)
    return replace(classes[index], name=name, value=classes[index].value if is_coded else name)


def _checked_name(others: Sequence[ListedClass], name: str, is_coded: bool) -> str:
    name = " ".join(name.split())
    if not name:
        raise CovermapError("Type a name for the class.")
    is_a_value = not is_coded and index_of(others, name) is not None
    if is_a_value or name_key(name) in {name_key(entry.name) for entry in others}:
        raise CovermapError(f"There is a class '{name}' already. Choose it in the list, or type another name.")
    return name
