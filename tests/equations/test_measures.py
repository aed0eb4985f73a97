"""The metrics and calculators agree with SciPy, scikit-learn, brute force and published figures."""

from itertools import product

import numpy as np
import pytest
from scipy import optimize, spatial, special, stats
from sklearn import linear_model, metrics, model_selection

import eqc
from support.library import close, normal, system

P, Q = np.array([0.5, 0, 0.1, 0.4]), np.array([0.1, 0.3, 0.4, 0.2])
X, Y = normal(12, 3), normal(12)


def metric(formula):
    text = f"import metrics\ngiven p, q \\in \\mathbb{{R}}^4\ny = {formula}"
    return eqc.loads(text, backend="numpy", dtype="float64").evaluate("y", {"p": P, "q": Q})


def measured(name, names, data=None, **settings):
    model = system(f"measures:{name}", **settings)
    return [model.evaluate(name, data) for name in names.split()]


@pytest.mark.system("RMSE", "Perplexity")
def test_rmse_and_perplexity():
    close(metric("[RMSE[p, q]; Perplexity[q]]"), [metrics.root_mean_squared_error(P, Q), 1 / stats.gmean(Q)])


@pytest.mark.system("Entropy, cross-entropy, KL, JS")
def test_entropies_allow_a_probability_of_zero():
    expected = [stats.entropy(P), -P @ np.log(Q), stats.entropy(P, Q), spatial.distance.jensenshannon(P, Q) ** 2]
    close(metric("[Entropy[p]; CrossEntropy[p, q]; KL[p, q]; JS[p, q]]"), expected)


@pytest.mark.system("Accuracy, confusion matrix, precision, recall, F1")
def test_the_scores_of_a_classifier():
    scores, y = normal(40, 3), np.arange(40) % 3
    found = measured("confusion", "C accuracy precision recall F_1", {"p": scores, "y": y})
    guess = scores.argmax(axis=1)
    precision, recall, *_ = metrics.precision_recall_fscore_support(y, guess)
    f1 = stats.hmean([precision.mean(), recall.mean()])
    for pair in zip(
        found, [metrics.confusion_matrix(y, guess), np.mean(y == guess), precision, recall, f1], strict=True
    ):
        close(*pair)


@pytest.mark.system("Hold-out / k-fold validation")
def test_cross_validation_chooses_a_penalty():
    y, penalties, folds = X[:, 0] + Y, [0.01, 3, 1000], model_selection.PredefinedSplit(np.arange(12) % 5)
    ridges = [linear_model.Ridge(penalty, fit_intercept=False) for penalty in penalties]
    errors = -np.array(
        [model_selection.cross_val_score(r, X, y, cv=folds, scoring="neg_mean_squared_error") for r in ridges]
    )
    holdout, best = measured("validation", "holdout best", {"X": X, "y": y, "lambda": penalties})
    close(holdout, errors)
    assert best == errors.mean(axis=1).argmin()


@pytest.mark.system("Bias-variance decomposition")
def test_the_error_of_ridge_regression_is_bias_variance_and_noise():
    x, w = np.array([1, 2, -1]), np.array([2, 3, -2])
    weights = x @ np.linalg.solve(X.T @ X + np.eye(3), X.T)
    parts = [(weights @ X @ w - x @ w) ** 2, 0.25 * weights @ weights, 0.25]
    found = measured("tradeoff", "bias variance noise error", {"X": X, "x": x, "w": w}, draws=40000)
    np.testing.assert_allclose(found, [*parts, sum(parts)], rtol=0.03)


@pytest.mark.system("Gaussian KL")
def test_the_divergence_of_normals_is_their_mean_log_ratio():
    """The log-ratio is quadratic, so four points with the right mean and covariance give its mean exactly."""
    data = {"a": Y[:2], "b": Y[2:4], "A": np.cov(X.T[:2]), "B": np.cov(X.T[1:])}
    steps = np.sqrt(2) * np.linalg.cholesky(data["A"]).T
    p, q = (
        stats.multivariate_normal(*map(data.get, pair)).logpdf(data["a"] + np.r_[steps, -steps])
        for pair in ("aA", "bB")
    )
    close(measured("divergence", "divergence", data), [np.mean(p - q)])


@pytest.mark.system("Wasserstein distance (LP, dual)")
def test_the_plan_and_the_price_solve_the_linear_programme():
    margins = np.r_[np.kron(np.eye(4), np.ones(4)), np.kron(np.ones(4), np.eye(4))]
    least = optimize.linprog(np.abs(np.subtract.outer(range(4), range(4))).ravel(), A_eq=margins, b_eq=np.r_[P, Q]).fun
    plan, price, cost, gain = measured("transport", "P f cost gain", {"p": P, "q": Q})
    close(margins @ plan.ravel(), np.r_[P, Q])
    close([cost, gain], [least, least])
    assert plan.min() >= 0 and np.abs(np.diff(price)).max() <= 1


@pytest.mark.system("Inception score")
def test_the_inception_score_counts_the_classes_that_are_clearly_present():
    model, p = system("measures:inception"), special.softmax(normal(4, 4), axis=1)
    scores = [model.evaluate("score", {"p": p}) for p in (np.eye(4), np.tile(Q, (4, 1)), p)]
    close(scores, [4, 1, np.exp(stats.entropy(p.mean(axis=0)) - stats.entropy(p, axis=1).mean())])


@pytest.mark.system("Norms, spectral norm, condition number")
def test_norms():
    lengths, *sizes = measured("norms", "lengths frobenius spectral nuclear condition", {"x": Y[:3], "A": X})
    close(lengths, [np.linalg.norm(Y[:3], order) for order in (1, 2, 3, np.inf)])
    close(sizes, [*(np.linalg.norm(X, order) for order in ("fro", 2, "nuc")), np.linalg.cond(X)])


@pytest.mark.system("SGD gradient variance")
def test_the_variance_of_the_examples_gradients():
    close(measured("noise", "V", {"x": X, "y": Y}), [np.var(-2 * Y[:, None] * X, axis=0).sum()])


@pytest.mark.system("Generalisation gap, VC and PAC-Bayes bounds")
def test_each_bound_is_where_its_tail_has_the_probability_delta():
    data = {"E": 0.3, "E_hat": 0.1, "theta": Y[:4], "sigma": Q}
    gap, vc, pac = measured("bounds", "gap vc pac", data, S=500)
    labellings = sum(special.comb(500, k, exact=True) for k in range(4))
    divergence = np.sum((Q**2 + Y[:4] ** 2 - 1) / 2 - np.log(Q))
    tails = [8 * labellings * np.exp(-500 * vc**2 / 32), 2 * np.sqrt(500) * np.exp(divergence - 1000 * pac**2)]
    close([gap, *tails], [0.2, 0.05, 0.05])


@pytest.mark.system("Region counts, Cover count, ball volume")
def test_the_counts_are_those_of_planes_in_general_position():
    def feasible(planes, offsets):
        sides = np.array(list(product([-1, 1], repeat=6)))
        tests = (
            optimize.linprog(np.zeros(3), s[:, None] * planes, s * offsets - 1e-4, bounds=(None, None)) for s in sides
        )
        return sum(test.success for test in tests)

    found = measured("regions", "shallow labellings volume deep", D=3, M=6)
    close(found, [feasible(X[:6], Y[:6]), feasible(X[:6], 0), 4 * np.pi / 3, 27 * 42])


@pytest.mark.system("Output size, receptive field, parameter count")
def test_the_published_shapes_of_alexnet():
    """Its first two convolutions, each followed by a pooling, which has no parameters."""
    data = {"k": [11, 3, 5, 3], "s": [4, 2, 1, 2], "p": [0, 0, 2, 0], "d": [1] * 4, "c": [96, 96, 256, 256]}
    sides, fields, parameters = measured("layers", "n r parameters", data, N=227)
    close([sides, fields], [[227, 55, 27, 27, 13], [1, 11, 19, 51, 67]])
    close(parameters[::2], [34944, 614656])


@pytest.mark.system("Moment generating functions")
def test_derivatives_at_zero_are_moments():
    laws = [stats.bernoulli(0.3), stats.binom(5, 0.3), stats.poisson(2), stats.norm(1, 2), stats.gamma(3, scale=0.5)]
    close(np.transpose(measured("moments", "mean variance", {"t": 0.1})), [law.stats() for law in laws])
