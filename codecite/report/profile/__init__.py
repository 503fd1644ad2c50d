"""What a repository of a known field implements. Each field is one TOML file here."""
