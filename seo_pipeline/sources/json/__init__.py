"""JSON, JSON Lines and GeoJSON."""
