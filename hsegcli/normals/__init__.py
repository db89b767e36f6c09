"""Panels of normals: `build.py` learns one, `panel.py` is its file, and `compare.py` holds a sample against it."""
