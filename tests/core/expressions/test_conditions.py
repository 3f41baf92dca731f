import itertools
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covermap.core.bands import Bands
from covermap.core.errors import CovermapError
from covermap.core.expressions.conditions import Missing
from covermap.core.expressions.decision_list import DecisionList
from covermap.core.expressions.symbols import Source, SymbolTable
from covermap.core.legend import Legend
from covermap.core.tables import rows_of_cells

BANDS = Bands((1, 2, 3), ("red", "nir", "Short wave"), 3)
WORDS = SymbolTable(BANDS, [("dem", Bands.unnamed(1)), ("later", BANDS)], True)
EXISTING = Legend.from_names({1: "Water", 2: "Forest", 7: "7"})
RED, NIR = np.random.default_rng(0).integers(0, 6, (2, 200)).astype(np.uint8) * np.uint8(50)


def table(*cells, words=WORDS, definitions=(), existing=EXISTING, keep=False):
    return DecisionList.from_rows(rows_of_cells(cells, 2, ""), words, rows_of_cells(definitions, 2, ""), existing, keep)


def matches(text, **more):
    rules = table("A", text, **more)
    inputs = {key: np.zeros(200, bool) if isinstance(key, Missing) else RED for key in rules.program.inputs}
    return rules.outcomes(inputs | {Source(0, 2): NIR}, 200) == 0


def error(*cells, **more):
    with pytest.raises(CovermapError) as caught:
        table(*cells, **more)
    return str(caught.value)


def combined(form, function, *parts):
    """A strategy for the text of a formula together with NumPy's value of it."""

    def build(*pairs):
        with np.errstate(all="ignore"):
            return form.format(*(text for text, _ in pairs)), function(*(value for _, value in pairs))

    return st.builds(build, *parts)


NUMBERS = st.recursive(
    st.sampled_from([("red", RED * 1.0), ("B2", NIR * 1.0), ('"nir"', NIR * 1.0)])
    | st.sampled_from([0, 1, 2, 0.5, 100, 1e-3, 1e20]).map(lambda number: (str(number), np.float64(number))),
    lambda inner: st.one_of(
        *(
            combined(f"({{}} {sign} {{}})", function, inner, inner)
            for sign, function in zip(
                ["+", "-", "*", "/", "%", "//"], [np.add, np.subtract, np.multiply, np.divide, np.mod, np.floor_divide]
            )
        ),
        combined("({} ** {})", np.power, inner, inner),
        combined("({} - {} * {})", lambda a, b, c: a - b * c, inner, inner, inner),
        combined("(-{})", np.negative, inner),
        combined("min({}, {}, {})", lambda a, b, c: np.minimum(np.minimum(a, b), c), inner, inner, inner),
        combined("max({}, {})", np.maximum, inner, inner),
        *(combined(name + "({})", getattr(np, name), inner) for name in ("abs", "sqrt", "log", "floor", "cos")),
    ),
    max_leaves=5,
)
COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal}
CONDITIONS = st.recursive(
    st.one_of(
        *(combined(f"{{}} {sign} {{}}", function, NUMBERS, NUMBERS) for sign, function in COMPARISONS.items()),
        combined("{} != {}", np.not_equal, NUMBERS, NUMBERS),
        combined("{} < {} <= {}", lambda a, b, c: (a < b) & (b <= c), NUMBERS, NUMBERS, NUMBERS),
        combined("{} not in ({}, {})", lambda a, b, c: (a != b) & (a != c), NUMBERS, NUMBERS, NUMBERS),
    ),
    lambda inner: st.one_of(
        combined("({} and {})", np.logical_and, inner, inner),
        combined("({} OR {} AND {})", lambda a, b, c: a | (b & c), inner, inner, inner),
        combined("(not {})", np.logical_not, inner),
    ),
    max_leaves=4,
)
PIECES = "red nir dem later b1 existing else and or not in is if for lambda await yield None False min nodata é ª"
PIECES += " 1 2.5 1e999 1j 0x1 07 ( ) [ ] { } , . : = == < > + - * ** / // % @ & | ~ ! # \\ ' \" 'Water' f'' ..."


@settings(max_examples=150)
@given(st.lists(CONDITIONS, min_size=1, max_size=3))
def test_valid_conditions_give_numpys_answer_and_the_first_match_wins(conditions):
    rules = table(*(cell for text, _ in conditions for cell in ("A", text)))
    expected = np.select([np.broadcast_to(met, 200) for _, met in conditions], range(len(conditions)), len(conditions))
    assert np.array_equal(rules.outcomes({Source(0, 1): RED, Source(0, 2): NIR}, 200), 2 * expected)


@settings(max_examples=1200)
@given(st.text(st.characters(), max_size=30) | st.lists(st.sampled_from(PIECES.split()), max_size=7).map(" ".join))
def test_any_text_gives_a_result_or_our_own_error(text):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            assert matches(text).shape == (200,)
        except CovermapError as caught:
            assert str(caught).startswith("Row 1 of the rules: ")


@given(st.sampled_from(["-", "not ", "(", "abs(", "red**", "red.", "red+", "red<", "red and "]), st.integers(1, 2100))
def test_any_length_of_run_gives_a_result_or_our_own_error(piece, times):
    try:
        assert matches(piece * times + "red" + ")" * times * piece.count("(") + " > 0").shape == (200,)
    except CovermapError as caught:
        assert len(str(caught)) < 400


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("nri > 3", "'nri' is not a band"),
        ("later.nirr > 3", "Did you mean later.nir?"),
        ("b4 > 3", "'b4' is not a band"),
        ("later > 3", "later.red"),
        ("red > 3 & nir > 4", "'&' is not allowed. Write 'and'"),
        ("red ^ 2 > 4", "write **"),
        ("red > 0,5", "decimals with a point"),
        ("red > > 3", "'>' cannot follow '>'"),
        ("Short wave > 3", "'wave' cannot follow 'Short'"),
        ("and red > 3", "'and' cannot come first"),
        ("red > 3 and", "near 'and'"),
        ("(red > 3", "not closed"),
        ("red > 3)", "not opened"),
        ("'red > 3", "Close the quotation"),
        ("class == 3", "'class' is a reserved word"),
        ("red + nir", "'red + nir' is a number"),
        ("red > 1 or 2", "'2' is a number"),
        ("(red > 1) + 2 > 0", "'red > 1' is a condition"),
        ("red > 1e999", "too large"),
        ("2020_dem > 1", "in quotes"),
        ("sqrt(red, nir) > 1", "takes one number"),
        ("min(red) > 1", "two numbers or more"),
        ("nodata(red)", "for the other rasters"),
        ("existing == 'Woods'", "'Woods' is none of the existing map's classes"),
        ("open('f') > 1", "'open' is not a function"),
        ("red.real > 1", "'red.real' is not a band"),
        ("red.sum() > 1", "is not allowed"),
        ("red[0] > 1", "'red[0]' is not allowed"),
        ("red is 1", "Write =="),
        ("", "empty"),
        ("red > " + "1" * 2000, "the limit is 2,000"),
        ("(" * 51 + "red" + ")" * 51 + " > 1", "more than 50 deep"),
        ("-" * 1900 + "red > 1", "more than 50 deep"),
    ],
)
def test_errors_give_the_row_and_the_word(text, words):
    message = error("A", "else", "", "", "B", text)
    assert message.startswith("Row 3 of the rules: ") and words in message


def test_unsigned_bands_do_not_wrap_and_zero_over_zero_matches_nothing():
    assert np.array_equal(matches("nir - red < 0"), NIR < RED)
    assert np.array_equal(matches("nir * red > 255"), (NIR > 0) & (RED > 0))
    assert np.array_equal(matches("(nir - red) / (nir + red) >= -1"), (NIR > 0) | (RED > 0))


def test_the_spellings_of_qgis_and_a_long_sum():
    assert np.array_equal(matches('NIR = 50 AND\nNOT "@1" <> 0100'), (NIR == 50) & (RED == 100))
    assert np.array_equal(matches("+".join(["b2"] * 600) + " > 60000"), NIR > 100)


def test_words_for_bands_and_rasters():
    text = "'short WAVE' + dem + r1 + \"dem@1\" + later.nir + r2.b3 + band2 > 0"
    found = [(source.raster, source.band) for source in table("A", text).sources.values()]
    assert found == [(0, 3), (1, 1), (1, 1), (1, 1), (2, 2), (2, 3), (0, 2)]


def test_a_word_with_two_meanings_is_never_guessed():
    sentinel = SymbolTable(Bands((1, 2, 3, 4), ("B2", "B3", "B4", "B8"), 4), [("x", Bands.unnamed(1))] * 2)
    assert [x.band for x in table("A", "B4 + b8 + band4 + b1 > 0", words=sentinel).sources.values()] == [3, 4, 4, 1]
    assert "B4 for band 3 (B4) of the image, B8 for band 4" in error("A", "b4 > 0", words=sentinel)
    assert "r1 for band 1 of 'x', r2 for" in error("A", "x > 0", words=sentinel)
    assert "needs an existing class map" in error("A", "existing == 1", words=sentinel, existing=None)


def test_definitions():
    definitions = ["n", "b2", "red", "b1", "diff", "N - red", "Green", "diff > 0", "unused", "dem"]
    assert np.array_equal(matches("not green", definitions=definitions), NIR <= RED)
    assert table("A", "green", definitions=definitions).program.inputs == [Source(0, 2), Source(0, 1)]
    assert "Row 1 of the definitions: 'x' is not a band" in error("A", "else", definitions=["x", "x + 1"])
    assert "already stands for" in error("A", "else", definitions=["red", "b2"])
    assert "cannot be a name" in error("A", "else", definitions=["a b", "b2"])
    doubling = ["x0", "nir", *(cell for n in range(400) for cell in (f"x{n + 1}", f"(x{n} + x{n}) / 2"))]
    assert np.array_equal(matches("x400 > 100", definitions=doubling), NIR > 100)


@pytest.mark.parametrize("form", ["{} and {}", "{} or {}", "not {} or {}", "not ({} and not {})"])
def test_missing_data_leaves_a_rule_open_only_if_it_could_change_the_answer(form):
    truth = {"{} and {}": lambda a, b: a and b, "{} or {}": lambda a, b: a or b}.get(form, lambda a, b: not a or b)
    rules = table("A", form.format("dem > 0", "later.red > 0"))
    for a, b in itertools.product([0, 1, None], repeat=2):
        inputs = {Source(1, 1): [a or 0], Source(2, 1): [b or 0], Missing(1): [a is None], Missing(2): [b is None]}
        answers = {bool(truth(x, y)) for x in ([0, 1] if a is None else [a]) for y in ([0, 1] if b is None else [b])}
        expected = 1 if len(answers) == 2 else 0 if True in answers else 2
        assert rules.outcomes({key: np.array(value) for key, value in inputs.items()}, 1).tolist() == [expected]


def test_more_rules_than_a_byte_counts_and_the_limits():
    rules = table(*(cell for limit in range(300) for cell in (limit + 1, f"red <= {limit}")), existing=None)
    assert np.array_equal(rules.outcomes({Source(0, 1): RED}, 200), 2 * RED.astype(int))
    assert "the limit is 1,000" in error(*["A", "else"] * 1001)
    assert "the limit is 20,000" in error(*(c for n in range(60) for c in ("A", f"red+{n}" + "+red" * 400 + ">0")))
    assert "is empty" in error()


def classes_of(*labels, **more):
    rules = table(*(cell for label in labels for cell in (label, "else")), **more)
    return dict(zip(rules.legend.codes, rules.legend.names)), rules.legend.values[rules.classes].tolist()


def test_classes_by_code_by_name_and_by_both():
    found = classes_of("water", "1: Town", 9.0, "town", "Unclassified", " Water", "Crop", existing=None)
    assert found == ({1: "Town", 2: "Crop", 3: "water", 9: "9"}, [3, 1, 9, 1, 0, 3, 2])
    assert "Row 2 of the rules: code 1 is already 'A'" in error("1: A", "else", "1: B", "else", existing=None)
    assert "the class is empty" in error("", "else")
    assert "Add one that gives a class" in error("unclassified", "else")


def test_classes_beside_an_existing_map():
    kept = classes_of("FOREST", "Bog", "7: Sand", 1, keep=True)
    assert kept == ({1: "Water", 2: "Forest", 3: "Bog", 7: "Sand"}, [2, 3, 7, 1])
    assert classes_of("forest", "Bog", "1: Ice") == ({1: "Ice", 2: "Forest", 3: "Bog"}, [2, 3, 1])
    assert "code 1 is already 'Water'" in error("1: Ice", "else", keep=True)
