"""What each destination holds, what must be written again, and deploys."""
