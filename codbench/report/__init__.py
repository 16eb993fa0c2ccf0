"""Tables, plots and the static site, made from records alone."""
