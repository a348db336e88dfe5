import string
import warnings
from functools import partialmethod

import matplotlib.pyplot as plt
import numpy as np
import pytest

import lib
from glmbook.notebook import plots, reports
from glmbook.notebook.translation import catalogue
from lib.results import notices

WARNINGS = [
    kind for kind in vars(notices).values() if isinstance(kind, type) and getattr(kind, "template", "")
]


@pytest.fixture(autouse=True)
def danish(monkeypatch):
    monkeypatch.setenv("GLMBOOK_LANG", "da")
    yield
    plt.close("all")


def fields(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


@pytest.mark.parametrize("kind", WARNINGS, ids=lambda kind: kind.__name__)
def test_every_warning_has_its_danish(kind):
    assert fields(catalogue("da")["report", kind.template]) == fields(kind.template)


@pytest.mark.parametrize("reason", [text for name, text in vars(notices).items() if name.startswith("NO_")])
def test_the_reason_for_an_empty_cell_is_shown_in_danish(reason):
    frame = lib.load("mice")
    frame.attrs["notes"] = [reason]
    assert reports.frame_bundle(frame)["text/plain"].endswith(catalogue("da")["report", reason])


@pytest.mark.parametrize("options", [{}, {"groups": "dose"}, {"mixing": "normal"}])
@pytest.mark.filterwarnings("ignore:Within the groups")
def test_a_hierarchical_fit_has_the_plots_of_any_fit(options, monkeypatch):
    fit = lib.hierarchical("colonies ~ dose", lib.load("salmonella"), "poisson", **options)
    monkeypatch.setattr(type(fit), "envelope", partialmethod(type(fit).envelope, draws=5))
    plots.residuals(fit)
    np.testing.assert_allclose(plt.gcf().axes[0].lines[1].get_ydata(), fit.residuals())
    plots.profile(fit, "dose")
    assert plt.gca().lines[0].get_ydata().min() < 0.05
    plots.curve(fit, "dose")
    dose, mean = plt.gca().lines[0].get_data()
    np.testing.assert_allclose(mean, fit.fitted[0] * np.exp(fit.coef["dose"] * dose))


def test_every_line_of_a_report_has_its_danish():
    rolls = lib.load("fabric_rolls").assign(one=1.0, open=False)
    rolls.loc[0, "flaws"], rolls.loc[1, "one"] = np.nan, 0
    fits = [
        lib.glm(
            "flaws ~ 1",
            rolls,
            "poisson",
            exposure="length",
            weights="one",
            offset="one",
            dispersion="pearson",
        ),
        lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses"),
        lib.hierarchical("flaws ~ 1", rolls, "poisson", frequencies="one", censored="open"),
        lib.hierarchical("grams ~ 1", lib.load("dyestuff"), groups="batch"),
    ]
    for report in (fit.summary() for fit in fits):
        assert [
            text for text in (report.title, *report.facts) if ("report", text) not in catalogue("da")
        ] == []
    assert "Residualdevians: 5.777" in reports.report_bundle(fits[1].summary())["text/plain"]


def test_text_from_the_data_stays_text_in_a_report():
    data = {"y": [1, 2, 0, 0], "g": ["%", "%", r"<b>\input{x}", r"<b>\input{x}"]}
    with pytest.warns(lib.BoundaryWarning):
        bundle = reports.report_bundle(lib.glm("y ~ g", data, "poisson").summary())
    assert "&lt;b&gt;" in bundle["text/html"]
    assert "<b>" not in bundle["text/html"]
    assert r"\input" not in bundle["text/latex"]


def test_a_warning_becomes_a_danish_note(monkeypatch):
    shown = []
    monkeypatch.setattr(reports, "show", lambda bundle: shown.append(bundle["text/plain"]))
    with warnings.catch_warnings():
        reports.show_warnings_as_notes()
        lib.glm("y ~ 1", {"y": [0, 0]}, "poisson")
    assert [text[:52] for text in shown] == ["Bemærk: Der findes intet endeligt estimat for Interc"]


@pytest.mark.parametrize("dispersion", [None, "pearson"])
def test_residual_plot_shows_the_scaled_residuals(dispersion):
    fit = lib.glm("flaws ~ 1", lib.load("fabric_rolls"), "poisson", exposure="length", dispersion=dispersion)
    plots.residuals(fit)
    right = plt.gcf().axes[1]
    np.testing.assert_allclose(
        right.lines[-1].get_ydata(), np.sort(fit.residuals()) / np.sqrt(fit.dispersion)
    )
    assert len(right.collections) == (dispersion is None)


def test_curve_needs_the_other_columns_and_shows_only_their_rows():
    fit = lib.glm("deaths ~ age + smoker", lib.load("doctors_smoking"), "poisson", exposure="person_years")
    with pytest.raises(ValueError, match="smoker="):
        plots.curve(fit, "age")
    plots.curve(fit, "age", smoker="no")
    assert plt.gca().lines[1].get_ydata()[0] == pytest.approx(2 / 18790)
    assert len(plt.gca().lines[1].get_ydata()) == 5


def test_an_unknown_data_set_suggests_a_near_one():
    with pytest.raises(ValueError, match="melanoma_dk"):
        lib.load("melanoma")
