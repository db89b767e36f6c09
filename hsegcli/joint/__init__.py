"""Several samples of one patient, fitted together. `fit.py` names the steps."""
