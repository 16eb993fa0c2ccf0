"""Reading pictures, pairing files, folder layouts and atomic writes."""
