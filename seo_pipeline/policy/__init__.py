"""Rules about whether and how fast work goes on. They read the ledger, and hold no SQL."""
