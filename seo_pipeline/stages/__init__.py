"""The work itself: each stage is one function over a scope, and knows nothing of Dagster."""
