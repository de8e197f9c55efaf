"""What people do and ask. The command line, the console and Dagster jobs all call these."""
