"""Reports on search figures. None always means not known, and never zero."""
