"""Compile: summaries, facts, lessons and the profile, made from turns."""
