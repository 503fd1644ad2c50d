"""What the front ends keep for themselves, in `server.db` and `slack.db`. No index is here."""
