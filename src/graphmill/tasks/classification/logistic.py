"""One-vs-rest logistic regression, for all classes at once, as DeepWalk's protocol needs."""

import numpy as np
from scipy import optimize


def predict_one_vs_rest(
    X_train: np.ndarray, indicators: np.ndarray, X_test: np.ndarray
) -> np.ndarray:
    """Return each class's log-odds for `X_test`. `indicators` is (training rows, classes).

    The objective is LIBLINEAR's with C = 1, so the intercept is penalized like any weight.
    """
    X_train, X_test = (np.column_stack([rows, np.ones(len(rows))]) for rows in (X_train, X_test))
    # Precondition by the principal axes, scaled by each class's approximate Hessian. L-BFGS then
    # needs tens of iterations instead of hundreds.
    eigenvalues, axes = np.linalg.eigh(X_train.T @ X_train)
    class_rates = indicators.mean(axis=0)
    scale = 1 / np.sqrt(
        1 + np.outer(np.maximum(eigenvalues, 0), 0.5 * class_rates * (1 - class_rates) + 1e-3)
    )
    X_train, signs = X_train @ axes, np.where(indicators, -1.0, 1.0)

    def compute_objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(scale.shape) * scale
        negative_margins = np.minimum((X_train @ weights) * signs, 500)
        odds = np.exp(negative_margins, out=negative_margins)
        loss = np.log1p(odds).sum() + 0.5 * np.sum(weights**2)
        gradient = X_train.T @ (odds / (1 + odds) * signs) + weights
        return loss, (gradient * scale).ravel()

    options = {"gtol": 1e-3, "ftol": 1e-12, "maxiter": 1000}
    result = optimize.minimize(
        compute_objective, np.zeros(scale.size), jac=True, method="L-BFGS-B", options=options
    )
    return X_test @ (axes @ (result.x.reshape(scale.shape) * scale))
