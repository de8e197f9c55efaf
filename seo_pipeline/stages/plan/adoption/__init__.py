"""Takes over what a destination holds, so that the next plan keeps its URLs."""
