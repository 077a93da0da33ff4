"""What each token and cent was spent on."""
