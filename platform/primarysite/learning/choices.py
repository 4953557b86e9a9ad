"""Names that settings choose among, apart from the libraries behind them."""

from typing import Literal

Comparator = Literal[
    "knn", "naive-bayes", "linear-svm", "rbf-svm", "adaboost", "forest", "tree", "mlp", "lasso", "lda"
]
