"""All Dagster code. It decides when and where stages run, and holds no rule about pages."""
