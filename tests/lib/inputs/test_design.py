"""The design has formulaic's columns and names, whether it is dense or sparse."""

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from numpy.testing import assert_allclose
from scipy import sparse

from lib.inputs import design
from lib.inputs.problem import prepare
from lib.theory import families, links

FACTORS = [
    *[
        "a",
        "b",
        "x",
        "flag",
        "one",
        "C(year)",
        "C(flag)",
        "C(year // 2 * 2)",
        "C(np.round(x))",
        "`a b`",
        "log(`a b`)",
    ],
    *[f"C(a, contr.{name})" for name in ("sum", "helmert", "poly", "diff", "SAS", "treatment('q')")],
    *["C(b, Sum)", "C(b, levels=['w', 'u', 'v'])", "C(b, {'first': [1, -1, 0], 'second': [1, 1, -2]})"],
    *[
        "poly(x, 2)",
        "poly(x, 2, raw=True)",
        "bs(x, df=4)",
        "bs(x, df=4, include_intercept=True)",
        "cr(x, df=3, constraints='center')",
    ],
    *[
        "cc(x, df=3, constraints='center')",
        "scale(x)",
        "standardize(year)",
        "hashed(a, levels=3)",
        "{x + 1}",
        "Q('a b')",
    ],
]


def formulas(factor, rng):
    yield from (factor, f"0 + {factor}", f"2:year + {factor}")
    for _ in range(4):
        pool = [factor, *rng.choice([other for other in FACTORS if other != factor], 3, replace=False)]
        terms = [":".join(rng.choice(pool, rng.integers(1, 4), replace=False)) for _ in range(3)]
        yield " + ".join([rng.choice(["0", "1"]), *terms])


@pytest.mark.parametrize("factor", FACTORS)
def test_random_formulas(factor, monkeypatch):
    rng, rows = np.random.default_rng(FACTORS.index(factor)), 30
    data = pd.DataFrame(
        {"a": rng.choice(list("pqrs"), rows), "b": rng.choice(list("uvw"), rows), "one": "only"}
    )
    data = data.assign(
        y=1.0, x=rng.normal(size=rows), year=rng.integers(1984, 1988, rows), flag=rng.random(rows) < 0.5
    )
    data["a b"] = rng.random(rows)
    monkeypatch.setattr(design, "_SPARSE_CELLS", -1)
    for terms in formulas(factor, rng):
        expected = model_matrix(terms, data)
        for ratio in (np.inf, -1):
            monkeypatch.setattr(design, "_SPARSE_RATIO", ratio)
            problem = prepare(f"y ~ {terms}", data, families.get("normal"), links.identity, {})
            assert problem.design.names.tolist() == expected.columns.tolist(), terms
            for X, wanted in [
                (problem.model.X, expected),
                (problem.design_at(data.tail(2))[0], expected.tail(2)),
            ]:
                assert sparse.issparse(X) == (ratio < 0)
                assert_allclose(sparse.csr_array(X).toarray(), np.asarray(wanted, dtype=float), atol=1e-12)
