"""Training and tuning of XGBoost models, for every job."""
