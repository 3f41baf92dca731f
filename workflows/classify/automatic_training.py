"""Training the automatic classifier: read features, hold out areas, tune on them, and fit to everything."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core import limits
from ...core.classify.automatic.classifier import AutomaticClassifier, Evidence
from ...core.classify.automatic.members import FOLD_TREES, TREES, Blend, Learner, Member, fit_member, from_pixel_alone
from ...core.classify.automatic.neighbourhood import Neighbourhood, principal_axes
from ...core.classify.automatic.sampling import AreaSample, sample_areas
from ...core.classify.automatic.scaling import BandScaling
from ...core.classify.automatic.tuning import blend_weights, calibrate, default_calibration, distinct_classes
from ...core.classify.automatic.validation import NEVER, AutomaticFit, HeldOut, Validation, assign_folds
from ...core.classify.classifier import memberships
from ...core.legend import Legend
from ...core.monitor import Monitor
from ...core.numeric import diffusion
from ...core.signatures import Signatures
from ...core.training.requirements import require_differences, require_two_classes
from ...rasters.blocks.engine import Engine
from ...rasters.chips import Chip, chips_around, in_batches, read_mosaic
from ...rasters.image import Block, Image
from ...rasters.patches import roughness, sample_patches
from ...rasters.training import Training
from ..train.survey import MAX_CLASSES, locate_areas

_PATCH_VALUES = 1 << 24  # about how many are held, to work out the scaling and the components
_PATCH_STEP = 5  # between the pixels that are taken from a patch
_HELD_OUT_PIXELS = 160_000  # how many are mapped around the held-out pixels, to test the context
_HELD_OUT_VALUES = 40_000_000  # pixels times bands, which lowers that for hundreds of bands
_HELD_OUT_MARGIN = 8  # the context reaches 12 pixels, but has nine tenths of its weight within 8


def train_automatic(image: Image, training: Training, engine: Engine, seed: int = 0) -> AutomaticFit:
    """Fit the automatic classifier. The result does not depend on the engine's blocks or threads."""
    legend = training.legend
    require_two_classes(legend)
    limits.require_at_most(len(legend), MAX_CLASSES, "classes", "Choose the field that holds the class, not an id.")
    image = replace(image, area=None)  # the area limits the map, not what it may learn from
    areas, runs = locate_areas(image, training, engine.part(0, 0.1))
    sample = sample_areas(runs, areas.classes, seed)
    neighbourhood = _fit_neighbourhood(image, engine.monitor)
    pixels, features = _read_features(image, neighbourhood, sample, engine.part(0.1, 0.2))
    require_differences(pixels)

    folds = assign_folds(sample, seed)
    examples = _Examples(features, neighbourhood.bands, sample.classes, legend, folds, seed)
    members, held_out_shares = examples.fit(engine.part(0.2, 0.8))
    tested = folds != NEVER
    weights = blend_weights(held_out_shares, sample[tested])
    forest = next(member.fitted for member in members[None] if member.fitted)
    trials = [(sample.classes[tested], from_pixel_alone(held_out_shares).argmax(axis=0))]
    if forest.out_of_bag is not None:  # this covers the areas that cannot be held out
        trials.append((sample.classes, forest.out_of_bag.argmax(axis=0)))
    distinct = distinct_classes(trials, len(legend))
    calibration = default_calibration(sample)
    validation = None
    if tested.any():
        blends = {fold: Blend(own, weights, distinct) for fold, own in members.items() if fold is not None}
        mapped, evidence = _map_held_out(image, neighbourhood, blends, sample, folds, seed, engine.part(0.8, 1))
        calibration = calibrate(calibration, evidence, mapped)
        validation = Validation(
            folds=len(blends),
            members=[HeldOut(sample[tested], shares) for shares in held_out_shares],
            blend=HeldOut(sample[tested], np.einsum("m,mkn->kn", weights, held_out_shares)),
            final=HeldOut(mapped, memberships(calibration.scores(evidence))),
        )
    return AutomaticFit(
        AutomaticClassifier(legend, neighbourhood, Blend(members[None], weights, distinct), calibration),
        Signatures.from_pixels(legend, image.bands, pixels, sample.classes),
        forest,
        areas,
        tuple(feature.id for feature in training.features),
        validation,
    )


def _fit_neighbourhood(image: Image, monitor: Monitor) -> Neighbourhood:
    """The features that suit the image, from patches all over it."""
    patches = []
    room = _PATCH_VALUES
    for patch in sample_patches(image, monitor):
        patches.append(patch)
        room -= patch.values.size
        if room <= 0:
            break
    pixels = np.hstack([patch.pixels()[:, ::_PATCH_STEP] for patch in patches])
    scaling = BandScaling.from_pixels(pixels)

    def scaled(block: Block) -> Block:
        values = block.values.reshape(len(block.values), -1)
        scores = scaling.transform(values, np.empty(values.shape, np.float32), block.valid.ravel())
        return Block(scores.reshape(block.values.shape), block.valid)

    loadings = principal_axes(scaling.transform(pixels, np.empty(pixels.shape, np.float32)))
    return Neighbourhood(scaling, loadings, roughness(map(scaled, patches)))


def _read_features(
    image: Image, neighbourhood: Neighbourhood, sample: AreaSample, engine: Engine
) -> tuple[np.ndarray, np.ndarray]:
    """The sample's bands as the image has them, (bands, n), and its features, (features, n)."""

    def read(chips: Sequence[Chip]) -> tuple[np.ndarray, np.ndarray]:
        block, places = read_mosaic(image, chips)
        features, _ = neighbourhood.features(block.values, block.valid)
        return block.values.reshape(len(block.values), -1)[:, places], features[:, places]

    pixels = np.empty((neighbourhood.bands, len(sample)), image.dtype)
    features = np.empty((len(neighbourhood), len(sample)), np.float32)
    batches = in_batches(image, chips_around(sample.rows, sample.columns, diffusion.HALO))
    for found, chips in zip(engine.map(read, batches), batches):
        indices = np.concatenate([chip.pixels for chip in chips])
        pixels[:, indices], features[:, indices] = found
    return pixels, features


@dataclass(frozen=True, eq=False)
class _Examples:
    """What the members learn from."""

    features: np.ndarray  # (features, n)
    bands: int
    classes: np.ndarray  # (n,)
    legend: Legend
    folds: np.ndarray  # (n,)
    seed: int

    def fit(self, engine: Engine) -> tuple[dict[int | None, list[Member]], np.ndarray]:
        """The members by the fold that they did not see, which is None for those that saw all.

        Also their memberships, (members, classes, tested pixels), of the pixels that they did not see.
        """
        tested = self.folds != NEVER
        left_out = [None, *np.unique(self.folds[tested]).tolist()]
        tasks = [(fold, learner) for fold in left_out for learner in Learner]
        members: dict[int | None, list[Member]] = {fold: [] for fold in left_out}
        shares = np.empty((len(Learner), len(self.legend), np.count_nonzero(tested)), np.float32)
        for (member, predicted), (fold, _) in zip(engine.map(self._fit_one, tasks), tasks):
            if fold is not None:
                shares[len(members[fold])][:, self.folds[tested] == fold] = predicted
            members[fold].append(member)
        return members, shares

    def _fit_one(self, task: tuple[int | None, Learner]) -> tuple[Member, np.ndarray | None]:
        fold, learner = task
        if fold is None:
            return fit_member(learner, self.features, self.bands, self.classes, self.legend, TREES, self.seed), None
        seen = self.folds != fold
        features = self.features.compress(seen, axis=1)
        member = fit_member(learner, features, self.bands, self.classes[seen], self.legend, FOLD_TREES, self.seed)
        return member, member.shares(self.features.compress(~seen, axis=1))


def _map_held_out(
    image: Image,
    neighbourhood: Neighbourhood,
    blends: dict[int, Blend],
    sample: AreaSample,
    folds: np.ndarray,
    seed: int,
    engine: Engine,
) -> tuple[AreaSample, Evidence]:
    """Map the ground around held-out pixels with the blends that did not see them: the pixels and their evidence."""

    def evidence_at(task: tuple[int, Sequence[Chip]]) -> Evidence:
        fold, chips = task
        block, places = read_mosaic(image, chips)
        evidence = Evidence.from_block(neighbourhood, blends[fold], block.values, block.valid)
        return Evidence(evidence.own[:, places], evidence.around[:, places])

    chips = []
    for fold in blends:
        own = np.flatnonzero(folds == fold)
        found = chips_around(sample.rows[own], sample.columns[own], _HELD_OUT_MARGIN)
        chips += [replace(chip, pixels=own[chip.pixels]) for chip in found]
    chips = _affordable(chips, sample, min(_HELD_OUT_PIXELS, _HELD_OUT_VALUES // neighbourhood.bands), seed)
    tasks = [
        (fold, batch)
        for fold in blends
        for batch in in_batches(image, [chip for chip in chips if folds[chip.pixels[0]] == fold])
    ]
    parts = list(engine.map(evidence_at, tasks))
    mapped = np.concatenate([chip.pixels for _, batch in tasks for chip in batch])
    return sample[mapped], Evidence(np.hstack([p.own for p in parts]), np.hstack([p.around for p in parts]))


def _affordable(chips: Sequence[Chip], sample: AreaSample, budget: int, seed: int) -> list[Chip]:
    """A random choice of chips within a budget of pixels. Every area gets one before any gets a second."""
    shuffled = [chips[index] for index in np.random.default_rng(seed).permutation(len(chips))]
    seen = np.zeros(len(sample.area_sizes), np.intp)
    turns = []
    for chip in shuffled:
        areas = sample.areas[chip.pixels]
        turns.append(seen[areas].min())
        seen[areas] += 1
    in_turn = [shuffled[index] for index in np.argsort(turns, kind="stable")]
    return in_turn[: np.searchsorted(np.cumsum([chip.window.size for chip in in_turn]), budget)]
