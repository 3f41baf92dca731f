"""The decision rules that users choose among, and their settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum


class Rule(Enum):
    """The decision rules, which assign a pixel to a class from the signatures."""

    MAXIMUM_LIKELIHOOD = "Maximum likelihood"
    MAHALANOBIS = "Mahalanobis distance"
    MINIMUM_DISTANCE = "Minimum distance"
    PARALLELEPIPED = "Parallelepiped"
    SPECTRAL_ANGLE = "Spectral angle"


class Priors(Enum):
    """Where the classes' prior probabilities come from."""

    EQUAL = "Equal"
    TRAINING_SHARE = "Share of the training pixels"
    TABLE = "From the table"


class Overlap(Enum):
    """What the parallelepiped rule gives a pixel that lies in several boxes."""

    LIKELIEST = "The most likely box"
    FIRST = "The first box"
    UNCLASSIFIED = "Unclassified"


@dataclass(frozen=True)
class RuleOptions:
    """A decision rule and its settings. A threshold that is None rejects no pixel."""

    rule: Rule = Rule.MAXIMUM_LIKELIHOOD
    priors: Priors = Priors.EQUAL
    prior_table: Mapping[object, float] | None = None  # by class code or name
    pooled: bool = False
    shrink: bool = True
    reject_probability: float | None = None
    max_distance: float | None = None
    max_angle: float | None = None  # degrees
    box_deviations: float | None = None  # None: from minimum to maximum
    overlap: Overlap = Overlap.LIKELIEST
    fill_gaps: bool = False


DEFAULT_STRENGTH = 1.0


class Ties(Enum):
    """What fusion gives a pixel where classes tie."""

    FIRST = "The class of the map that is listed first"
    UNCLASSIFIED = "Unclassified"


class ModelType(Enum):
    """The models of `machinelearning`."""

    RANDOM_FOREST = "Random forest"
    GRADIENT_BOOSTING = "Gradient boosting"
    SUPPORT_VECTORS = "Support vector machine"
    EXTRA_TREES = "Extra trees"

    @property
    def needs_scikit_learn(self) -> bool:
        """Whether fitting this model needs scikit-learn. Applying one never does."""
        return self in (ModelType.GRADIENT_BOOSTING, ModelType.SUPPORT_VECTORS)


@dataclass(frozen=True)
class ModelOptions:
    """The settings of tree ensembles and support vector machines. Each model reads only its own."""

    model: ModelType = ModelType.RANDOM_FOREST
    trees: int = 100
    depth: int | None = None
    learning_rate: float = 0.1
    cost: float = 10.0
    gamma: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class NetworkOptions:
    """The hidden layers of a multilayer perceptron, and how it is trained."""

    hidden: tuple[int, ...] = (64, 32)
    epochs: int = 300
    patience: int = 20
    held_out: float = 0.1
    learning_rate: float = 0.005
    penalty: float = 1e-3
    seed: int = 0
