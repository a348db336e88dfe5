from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lib
from glmbook.notebook import plots

SLEEP = pd.read_csv(Path(__file__).parents[1] / "lib" / "reference" / "sleepstudy.csv")


@pytest.fixture
def fit():
    yield lib.hierarchical("Reaction ~ Days + (Days | Subject)", SLEEP)
    plt.close("all")


def test_the_caterpillar_keeps_each_groups_effects_in_its_row(fit):
    plots.caterpillar(fit)
    intercepts, slopes = plt.gcf().axes
    subjects = [int(tick.get_text()) for tick in intercepts.get_yticklabels()]
    effects = fit.random_effects().xs("Days", level="term").loc[subjects]
    assert (np.diff(intercepts.lines[1].get_xdata()) > 0).all()
    assert_allclose(slopes.lines[1].get_xdata(), effects["estimate"])
    assert_allclose(np.array(slopes.collections[0].get_segments())[..., 0], effects[["lower", "upper"]])


def test_a_panel_has_its_groups_rows_and_line(fit):
    plots.group_lines(fit, "Days")
    panel = plt.gcf().axes[1]
    dots, own, overall = panel.lines
    assert_allclose(dots.get_ydata(), SLEEP.query("Subject == 309")["Reaction"])
    assert_allclose(np.polyfit(*overall.get_data(), 1)[::-1], fit.coef)
    assert_allclose(
        np.polyfit(*own.get_data(), 1)[::-1], fit.coef + fit.random_effects().loc[309, "estimate"]
    )


def test_long_tick_labels_stay_apart(fit):
    plots.group_lines(fit.update(data=SLEEP.eval("Days = 1000.5 + Days / 100")), "Days")
    plt.gcf().draw_without_rendering()
    boxes = [tick.get_window_extent() for tick in plt.gcf().axes[-1].get_xticklabels()]
    assert len(boxes) > 1 and not any(left.overlaps(right) for left, right in pairwise(boxes))


def test_a_fit_without_groups_is_refused():
    with pytest.raises(ValueError, match="no groups"):
        plots.caterpillar(lib.glm("Reaction ~ Days", SLEEP))
