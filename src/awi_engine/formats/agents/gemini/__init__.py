"""Gemini CLI and its fork Qwen Code, whose logs differ and whose tools are alike."""
