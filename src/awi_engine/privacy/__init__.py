"""What may be shown of recorded text: the one redactor and the one sanitizer."""
