"""The numbers are R's: `emmeans`, `residuals(type = "partial")` and `prop.test`, on MASS's birthwt."""

import itertools
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import lib
from glmbook.notebook import plots

REFERENCE = Path(__file__).parents[1] / "lib" / "reference"
BIRTHS, QUINE = (pd.read_csv(REFERENCE / name) for name in ("birthwt.csv", "quine.csv"))


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def births():
    return lib.glm("low ~ log(lwt) + age + smoke + C(race)", BIRTHS, "binomial")


def drawn():
    """Each series as its line of means and its observations."""
    lines = plt.gca().lines
    return list(zip(lines[::2], lines[1::2], strict=True))


def legend():
    found = plt.gca().get_legend()
    return found.get_title().get_text(), [text.get_text() for text in found.get_texts()]


def ticks():
    return [tick.get_text() for tick in plt.gca().get_xticklabels()]


def test_each_group_has_its_curve_band_and_points_within_its_data(births):
    plots.effects(births, "lwt", by="smoke")
    expected = [
        ([85, 241], 0.405245812, [0.225561106, 0.614493175]),
        ([80, 250], 0.680183578, [0.455881976, 0.843718941]),
    ]
    for smoke, ((line, dots), band) in enumerate(zip(drawn(), plt.gca().collections, strict=True)):
        ends, first, limits = expected[smoke]
        assert line.get_xdata()[[0, -1]].tolist() == ends
        assert line.get_ydata()[0] == pytest.approx(first, abs=1e-6)
        outline = band.get_paths()[0].vertices
        assert np.unique(outline[outline[:, 0] == ends[0], 1]) == pytest.approx(limits, abs=1e-6)
        np.testing.assert_array_equal(dots.get_xydata(), BIRTHS.loc[BIRTHS.smoke == smoke, ["lwt", "low"]])
    assert legend() == ("smoke", ["0", "1"])


def test_a_factor_has_bars_and_the_shares_of_a_binary_response(births):
    plots.effects(births, "race")
    ((means, dots),) = drawn()
    assert ticks() == ["1", "2", "3"]
    assert means.get_ydata() == pytest.approx([0.210232929, 0.474081593, 0.401425030], abs=1e-6)
    assert plt.gca().collections[0].get_segments()[1][:, 1] == pytest.approx(
        [0.280443776, 0.675841970], abs=1e-6
    )
    assert dots.get_ydata() == pytest.approx([23 / 96, 11 / 26, 25 / 67])


def test_at_picks_levels_a_range_and_rows(births):
    plots.effects(births, "lwt", by="race", at={"race": [3, 1], "smoke": 1, "lwt": [100, 150]})
    for race, (line, dots) in zip((3, 1), drawn(), strict=True):
        assert line.get_xdata()[[0, -1]].tolist() == [100, 150]
        assert len(dots.get_xdata()) == len(BIRTHS.query(f"race == {race} and smoke and 100 <= lwt <= 150"))
    assert legend() == ("smoke: 1\nrace", ["3", "1"])


def test_a_covariate_gives_curves_at_its_quartiles_which_share_out_the_rows(births):
    plots.effects(births, "lwt", by="age")
    assert legend()[1] == ["19", "23", "26"]
    nearest = [BIRTHS.age <= 21, BIRTHS.age.between(22, 24), BIRTHS.age >= 25]
    assert [len(dots.get_xdata()) for _, dots in drawn()] == [rows.sum() for rows in nearest]


def test_series_differ_in_colour_and_without_it(births):
    plots.effects(births, "lwt", by=["race", "smoke"])
    assert len({to_hex(line.get_color()) for line, _ in drawn()}) == 6
    assert len({dots.get_marker() for _, dots in drawn()}) == 6
    assert len({line.get_linestyle() for line, _ in drawn()[:4]}) == 4
    assert all(line.get_color() == dots.get_color() for line, dots in drawn())
    assert legend()[1][1] == "race: 1, smoke: 1"


def test_a_cell_without_data_is_left_empty():
    with pytest.warns(lib.FitWarning):
        plots.effects(lib.glm("Days ~ Age * Lrn", QUINE, "poisson"), "Age", by="Lrn")
    slow, dots = drawn()[1]
    cells = QUINE[QUINE.Lrn == "SL"].groupby("Age").Days
    np.testing.assert_allclose(slow.get_ydata(), [*cells.mean(), np.nan])
    assert np.bincount(np.rint(dots.get_xdata()).astype(int)).tolist() == cells.size().tolist()


@pytest.mark.parametrize("options", [{}, {"mixing": "normal"}, {"groups": "Age", "mixing": "normal"}])
@pytest.mark.filterwarnings("ignore:Within the groups")
def test_a_hierarchical_fit_shows_the_mean_over_all_groups(options):
    fit = lib.hierarchical("Days ~ Eth", QUINE, "poisson", **options)
    plots.effects(fit, "Eth")
    np.testing.assert_allclose(drawn()[0][0].get_ydata(), fit.fitted.groupby(QUINE.Eth).first())
    plots.partial_residuals(fit, "Eth")
    effect = fit.coef["Eth[T.N]"] * ((north := QUINE.Eth == "N") - north.mean())
    np.testing.assert_allclose(plt.gca().lines[0].get_ydata(), effect + QUINE.Days / fit.fitted - 1)


def test_counts_are_scaled_to_the_offset_of_their_curve():
    data = {"y": [2, 20, 12, 48], "x": [0, 0, 1, 2], "t": [1, 10, 3, 6]}
    fit = lib.glm("y ~ x", data, "poisson", offset="log(t)")
    for draw, size in ((lambda: plots.effects(fit, "x"), 5), (lambda: plots.curve(fit, "x", t=2), 2)):
        draw()
        ((line, dots),) = drawn()
        assert dots.get_ydata() == pytest.approx(size * np.array([2, 2, 4, 8]))
        assert line.get_ydata()[[0, -1]] == pytest.approx([2 * size, 8 * size])
        assert plt.gca().get_ylabel() == "y at a common offset"


def test_an_interval_without_an_end_runs_to_the_edge():
    fit = lib.glm("y ~ g", {"y": [1, 9, 30, 2, 2.1, 1.9], "g": list("aaabbb")}, "gamma", "inverse")
    plots.effects(fit, "g", level=0.999)
    assert np.isinf(fit.means("g", level=0.999)["upper"].iloc[0])
    assert plt.gca().collections[0].get_segments()[0][1, 1] == plt.gca().get_ylim()[1]


def test_curve_shows_only_the_rows_that_it_holds_for(births):
    plots.curve(births, "lwt", smoke=0, race=1, age=25)
    ((line, dots),) = drawn()
    own = BIRTHS.query("smoke == 0 and race == 1")
    np.testing.assert_array_equal(dots.get_xydata(), own[["lwt", "low"]])
    assert line.get_xdata()[[0, -1]].tolist() == [own.lwt.min(), own.lwt.max()]


@pytest.mark.filterwarnings("ignore:Within the groups")
def test_the_curve_of_one_group_has_that_groups_rows():
    plots.curve(lib.hierarchical("ftv ~ lwt", BIRTHS, "poisson", groups="race"), "lwt", race=2)
    assert drawn()[0][1].get_ydata().tolist() == BIRTHS.ftv[BIRTHS.race == 2].tolist()


def test_curves_on_the_same_axes_share_a_legend_with_the_readers_own_lines(births):
    ax = plt.subplots()[1]
    for smoke in (0, 1):
        plots.curve(births, "lwt", ax=ax, smoke=smoke, race=1, age=25)
    assert len({line.get_color() for line, _ in drawn()}) == 2
    assert legend() == ("race: 1, age: 25\nsmoke", ["0", "1"])
    ax.clear()
    ax.axhline(0.5, label="Half")
    for link in ("logit", "probit"):
        plots.curve(lib.glm("low ~ lwt", BIRTHS, "binomial", link), "lwt", ax=ax)
    assert legend() == ("Link", ["logit", "probit", "Half"])
    assert [len(dots.get_xdata()) for dots in ax.lines[2::2]] == [189, 0]


def test_partial_residuals_are_rs(births):
    plots.partial_residuals(births, "lwt")
    assert plt.gca().lines[0].get_ydata()[:3] == pytest.approx(
        [-1.96139502, -1.58915408, -1.36609825], abs=1e-6
    )
    plots.partial_residuals(births, "race")
    assert plt.gca().lines[0].get_ydata()[:3] == pytest.approx(
        [-0.602838974, -0.807494435, -2.190270129], abs=1e-6
    )


def test_the_smooth_curve_shows_a_missing_square():
    x = np.linspace(-1, 1, 201)
    plots.partial_residuals(lib.glm("y ~ x", {"x": x, "y": x + x**2}, "normal"), "x")
    _, effect, smooth = plt.gca().lines
    grid = effect.get_xdata()
    np.testing.assert_allclose(effect.get_ydata(), grid, atol=1e-9)
    np.testing.assert_allclose(smooth.get_ydata(), grid + grid**2 - np.mean(x**2), atol=1e-9)


def test_calibration_has_classes_of_equal_size():
    fit = lib.glm("low ~ x", BIRTHS.assign(x=np.arange(189) * 50 % 189), "binomial")
    plots.calibration(fit, bins=3)
    thirds = (
        pd.DataFrame({"p": fit.fitted, "y": BIRTHS.low}).groupby(pd.qcut(fit.fitted, 3), observed=True).mean()
    )
    np.testing.assert_allclose(plt.gca().lines[0].get_xydata(), thirds)


def test_calibration_is_the_same_for_rows_of_one_trial_and_of_many():
    mice = lib.load("mice")
    single = pd.DataFrame(
        [(dose, i < dead) for dose, dead, n in mice.to_numpy() for i in range(int(n))],
        columns=["dose", "dead"],
    )
    for fit in (
        lib.glm("dead ~ dose", mice, "binomial", trials="fetuses"),
        lib.glm("dead ~ dose", single, "binomial"),
    ):
        plots.calibration(fit)
        assert plt.gca().lines[0].get_ydata() == pytest.approx((mice.dead / mice.fetuses).tolist())
        assert plt.gca().collections[0].get_segments()[0][:, 1] == pytest.approx([0.0308424314, 0.0816469141])


def assert_ticks_are_apart():
    plt.gcf().canvas.draw()
    labels = plt.gca().get_xticklabels()
    places = plt.gca().transData.transform([tick.get_position() for tick in labels])[:, 0]
    angle = np.radians(labels[0].get_rotation())
    boxes = [tick.get_window_extent() for tick in labels]
    assert min(box.y0 for box in boxes) >= 0
    if 0 < angle < np.pi / 2:  # Slanted labels are parallel strips, whose upright boxes may overlap.
        plt.setp(labels, rotation=0)
        assert np.diff(places).min() * np.sin(angle) > max(tick.get_window_extent().height for tick in labels)
    else:
        assert all(left.x1 < right.x0 for left, right in itertools.pairwise(boxes))


@pytest.mark.parametrize(
    ("count", "name"), [(4, "Region Hovedstaden og omegn"), (8, "Kommune"), (3, "x" * 200), (60, "By")]
)
def test_every_level_is_named_and_no_names_overlap(count, name):
    levels = [f"{name} {number}" for number in range(count)]
    plots.effects(lib.glm("y ~ g", {"y": np.arange(2 * count) + 1, "g": 2 * levels}, "poisson"), "g")
    assert len(set(ticks())) == count
    assert_ticks_are_apart()


@pytest.mark.parametrize("inches", [3, 6.2])
def test_the_classes_of_a_regressions_frequencies_do_not_overlap(inches):
    ax = plt.subplots(figsize=(inches, 3.4), layout="constrained")[1]
    plots.frequencies(lib.hierarchical("colonies ~ dose", lib.load("salmonella"), "poisson"), ax=ax)
    assert len(ticks()) >= 5
    assert_ticks_are_apart()


def test_text_from_the_data_stays_text():
    data = {"y": [1, 2, 3, 4], "g": ["$a_$", r"$\x$"] * 2, "h": ["_u", "_u", "$^$", "$^$"]}
    plots.effects(lib.glm("y ~ g + h", data, "poisson"), "g", by="h")
    plt.gcf().canvas.draw()
    assert ticks() == [r"\$\x\$", r"\$a_\$"]
    assert [name.strip("\u200b") for name in legend()[1]] == [r"\$^\$", "_u"]


def test_every_label_has_its_danish(births, monkeypatch):
    monkeypatch.setenv("GLMBOOK_LANG", "da")
    plots.effects(births, "race")
    assert legend()[1] == ["Konfidensinterval", "Fittet middelværdi", "Observeret"]
    plots.partial_residuals(births, "lwt")
    assert (plt.gca().get_ylabel(), legend()[1]) == ("Partielt residual", ["Fittet effekt", "Udglattet"])
    plots.calibration(births)
    assert plt.gca().get_xlabel() == "Fittet sandsynlighed"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: plots.effects(fit, "weight"), "'weight' is not a column.*lwt"),
        (lambda fit: plots.effects(fit, "lwt", by="sex"), "'sex' is not a column"),
        (lambda fit: plots.effects(fit, "lwt", by="lwt"), "named twice"),
        (lambda fit: plots.effects(fit, "lwt", at={"sex": 1}), "'sex' is not a variable"),
        (lambda fit: plots.effects(fit, "lwt", at={"race": 7}), "7"),
        (lambda fit: plots.effects(fit, "lwt", by=["race", "smoke", "age"]), "at most 12"),
        (lambda fit: plots.effects(fit, "lwt", level=95), "level"),
        (lambda fit: plots.curve(fit, "lwt", race=1, age="old", smoke=0), "age"),
        (lambda fit: plots.curve(fit, "lwt", race=1, age=20, smoke=[0, 1]), "one value for smoke"),
        (lambda fit: plots.calibration(fit, bins=0), "bins"),
        (lambda _: plots.calibration(lib.glm("Days ~ Age", QUINE, "poisson")), "probabilities.*poisson"),
        (lambda _: plots.partial_residuals(lib.glm("low ~ bwt", BIRTHS, "binomial"), "bwt"), "firth"),
    ],
)
@pytest.mark.filterwarnings("ignore::lib.FitWarning")
def test_a_refusal_names_its_cause_and_leaves_no_figure(births, call, message):
    with pytest.raises(ValueError, match=message):
        call(births)
    assert plt.get_fignums() == []
