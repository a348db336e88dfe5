"""Which cells the page runs for another's sake, and which names each sees."""

import pytest

from glmbook.notebook import check
from glmbook.notebook.browser.kernel import Kernel
from glmbook.notebook.browser.outputs import MOST_MESSAGES, Outputs


@pytest.fixture
def run():
    """run(*sources) gives what the last one shows. A source that starts with "!" is an exercise's."""
    messages, log = [], []
    kernel = Kernel(Outputs(messages.append), {"note": log.append})

    def run(*sources):
        messages.clear()
        kernel.run(
            [{"id": str(n), "source": s.lstrip("!"), "private": s[0] == "!"} for n, s in enumerate(sources)]
        )
        return messages[-1].get("bundle", {}).get("text/plain", messages[-1])

    run.log, run.messages = log, messages
    return run


def test_only_what_is_needed_runs_silently_and_once(run):
    cells = ["a = 2; note('a'); print(a)", "b = 1 / 0", "import absent\nc = 1", "a * 3"]
    assert [run(*cells), run(*cells)] == ["6", "6"]
    assert run.log == ["a"] and len(run.messages) == 1


def test_an_edit_reaches_the_cells_that_build_on_it(run):
    assert run("a = 1", "b = a + 1", "b") == "2"
    assert run("a = 5", "b = a + 1", "b") == "6"


def test_the_order_of_the_clicks_does_not_matter(run):
    cells = ["fit = 1", "fit", "fit = 2", "fit"]
    assert [run(*cells[:end]) for end in (4, 2, 1, 4)][::3] == ["2", "2"]
    assert run(*cells[:2]) == "1"


@pytest.mark.parametrize("change", ["xs.append(1)", "xs += [1]", "xs[1:] = [*xs[1:], 1]"])
def test_a_change_in_place_counts_once(run, change):
    for _ in range(2):
        run("xs = [0]", change)
    assert run("xs = [0]", change, "xs") == "[0, 1]"
    assert run("xs = [0]", "xs") == "[0]"


def test_random_numbers_are_those_of_a_run_from_the_top(run):
    import numpy as np

    cells = ["import numpy as np\nrng = np.random.default_rng(1)", "a = rng.random()", "rng.random()"]
    assert [run(*cells), run(*cells)] == [f"{np.random.default_rng(1).random(2)[1]:.6g}"] * 2


def test_a_function_sees_the_names_of_its_caller(run):
    assert run("def f(): return k", "k = 1", "k = 2", "f()") == "2"


def test_an_exercise_leaves_no_trace(run):
    cells = ["fit = [508]", "!n = fit.pop(); fit = 5", "!fit"]
    run(*cells[:2])
    assert run(*cells) == "[508]"
    assert "NameError" in run(*cells[:2], "n")["error"]["text"]


@pytest.mark.parametrize("faulty", ["a = 1 / 0", "a = (1"])
def test_an_error_above_names_its_cell(run, faulty):
    error = run("b = 1", faulty, "a + b")["error"]
    assert error["cell"] == "1" and error["text"].startswith(f"Line 1: {faulty}\n")


def test_endless_output_is_cut_short(run):
    assert run("for k in range(9999): print(k)") == "The rest of the output is left out."
    assert len(run.messages) == MOST_MESSAGES + 1


def test_an_answer_without_its_name_gets_a_reply(capsys):
    check("ex-odds", 0.146)
    assert 'check("ex-odds", name=0.25)' in capsys.readouterr().out
