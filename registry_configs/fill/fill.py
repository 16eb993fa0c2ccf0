# The control: it paints the prompt, and has no network.
name = "fill"
model = dict(type="Fill")
