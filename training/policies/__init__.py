"""The models that can be trained, behind one `Policy` protocol."""
