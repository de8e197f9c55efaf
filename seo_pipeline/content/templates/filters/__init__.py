"""The filters that templates can use. `table.all_filters` puts them together."""
