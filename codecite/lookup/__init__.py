"""What a question names or asks to have computed, looked up exactly rather than searched for."""
