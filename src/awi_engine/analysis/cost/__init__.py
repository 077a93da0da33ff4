"""What each token and cent was spent on, from recorded counts alone. `docs/cost.md` has the method."""
