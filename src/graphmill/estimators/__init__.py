"""The public estimators: the method classes, with scikit-learn's base classes and docstrings.

Importing scikit-learn takes longer than most fits, so the workflow and the CLI do not use them.
"""
