"""How a trial names, starts and consults its assistant. The advice is made in `sim.operators`."""
