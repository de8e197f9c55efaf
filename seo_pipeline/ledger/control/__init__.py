"""State that limits work: pauses, leases, backpressure, model budgets and alerts."""
