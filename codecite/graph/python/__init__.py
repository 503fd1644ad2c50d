"""Name resolution for Python: scopes, imports, the types of objects, and pytest's conventions."""
