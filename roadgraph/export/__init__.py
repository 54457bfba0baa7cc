"""Result tables as files and as other libraries' objects."""
