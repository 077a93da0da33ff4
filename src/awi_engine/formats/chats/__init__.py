"""Conversations saved as lists of messages, as the chat APIs take them and as frameworks dump them."""
