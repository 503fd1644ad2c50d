"""The eval harness: scores retrieval and answers on known repositories, beside baselines."""
