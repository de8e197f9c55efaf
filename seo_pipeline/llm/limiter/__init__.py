"""The rate limiter that keeps all processes within a model's quota and spend.

A model's *voice* is the settings that shape its replies. A *setup* is one section's calls with one
set of settings. A *stopped* model gets no calls but a *trial*, which shows if the cause is gone.
"""
