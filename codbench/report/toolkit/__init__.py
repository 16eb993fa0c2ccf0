"""PySODEvalToolkit's files, metric names and outputs, over our scorer."""
