"""A bucket of Amazon S3, or of any server that speaks its protocol."""
