"""The rate limiter that keeps all processes within a model's quota and spend."""
