"""The one report behind `status`, the console's overview and `/metrics`, and its parts."""
