"""Steps on Celery workers. It needs the `celery` extra, so it is imported only when asked for."""
