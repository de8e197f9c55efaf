"""`site.yaml` as pydantic models, and the project folder that holds them."""
